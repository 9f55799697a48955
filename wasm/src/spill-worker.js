// Holds one temporary file for a thread that may not have a synchronous handle. It answers each message, in order.
import { createSpillFile } from "./spill-folder.js";

const opening = createSpillFile();
opening.catch(() => {}); // Each message reports it.

/** @param {MessageEvent<{ offset: number, bytes?: Uint8Array, size?: number } | "close">} event */
self.onmessage = async ({ data }) => {
  try {
    const file = await opening;
    if (data === "close") {
      await file.remove();
      self.postMessage({});
    } else if (data.bytes) {
      file.write(data.offset, data.bytes);
      self.postMessage({});
    } else {
      const bytes = new Uint8Array(data.size ?? 0);
      self.postMessage({ bytes: bytes.subarray(0, file.read(data.offset, bytes)) }, { transfer: [bytes.buffer] });
    }
  } catch (error) {
    self.postMessage({ failure: /** @type {Error} */ (error).message });
  }
};
