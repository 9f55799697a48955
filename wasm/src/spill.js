// The engine's temporary file in a browser. A dedicated worker uses it directly; any other thread goes through a
// helper worker, with writes that trail behind and reads that are fetched ahead.
import { Background, RangeCache } from "./files.js";
import { createSpillFile } from "./spill-folder.js";

/** @import { SpillFile } from "./spill-folder.js" */
/** @import { OpenFile } from "./storage.js" */

const UNWRITTEN_BYTES = 4 << 20;

/**
 * Firefox collects a worker that is waiting for storage if nothing refers to it, and with it the job that waits in turn.
 * @type {Set<Worker>}
 */
const inUse = new Set();

/**
 * @param {() => void} wake
 * @returns {OpenFile}
 */
function directFile(wake) {
  const background = new Background(wake);
  /** @type {SpillFile | undefined} */
  let file;
  const opening = background.run(async () => {
    file = await createSpillFile();
  });
  const opened = () => {
    background.check();
    return file;
  };
  return {
    size: 0,
    read: (offset, into) => opened()?.read(offset, into),
    write: (offset, bytes) => opened()?.write(offset, bytes),
    close: () => void opening.then(() => file?.remove()),
  };
}

/**
 * @param {Worker} worker
 * @returns {(message: unknown, transfer?: Transferable[]) => Promise<Uint8Array>} Sends at once, so order is kept.
 */
function connect(worker) {
  /** @type {{ resolve: (bytes: Uint8Array) => void, reject: (error: Error) => void }[]} */
  const waiting = [];
  /** @type {Error | undefined} */
  let failure;
  worker.onmessage = ({ data }) => {
    const sender = waiting.shift();
    if (data.failure) sender?.reject(new Error(data.failure));
    else sender?.resolve(data.bytes);
  };
  worker.onerror = () => {
    failure = new Error("spill-worker.js did not load; serve it from the page's origin, or run the engine in a worker");
    for (const sender of waiting.splice(0)) sender.reject(failure);
  };
  return (message, transfer = []) =>
    new Promise((resolve, reject) => {
      if (failure) return reject(failure);
      waiting.push({ resolve, reject });
      worker.postMessage(message, transfer);
    });
}

/**
 * @param {Worker} worker
 * @param {() => void} wake
 * @returns {OpenFile}
 */
function remoteFile(worker, wake) {
  const send = connect(worker);
  const background = new Background(wake);
  const cache = new RangeCache((offset, size) => send({ offset, size }), background);
  const dismiss = () => {
    worker.terminate();
    inUse.delete(worker);
  };
  inUse.add(worker);
  return {
    size: 0,
    read: (offset, into) => cache.read(offset, into, into.length),
    prefetch: (offset, size) => cache.prefetch(offset, size),
    write(offset, bytes) {
      background.check();
      if (background.load >= UNWRITTEN_BYTES) return undefined;
      const copy = bytes.slice();
      cache.forget(offset, offset + bytes.length);
      const written = send({ offset, bytes: copy }, [copy.buffer]);
      background.run(() => written, bytes.length);
      return bytes.length;
    },
    close: () => void background.run(() => send("close").finally(dismiss)),
  };
}

/**
 * @param {() => Worker} startWorker
 * @param {() => void} wake
 */
export function spillToOpfs(startWorker, wake) {
  return "FileSystemSyncAccessHandle" in globalThis ? directFile(wake) : remoteFile(startWorker(), wake);
}
