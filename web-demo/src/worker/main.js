// One run of one script. The page ends the worker afterwards, or sooner if the script will not stop.

import { decoderImports } from "../../../wasm/src/decoders.js";
import { messageOf } from "../../../wasm/src/errors.js";
import { Native } from "../../../wasm/src/native.js";
import { Runtime } from "../../../wasm/src/runtime.js";
import { createSpillFile } from "../../../wasm/src/spill-folder.js";
import { storageImports } from "../../../wasm/src/storage.js";
import { zoneImports } from "../../../wasm/src/zones.js";
import { openResults } from "../results-folder.js";
import { Disk, MemoryBacking } from "./disk.js";
import { FileSystem } from "./file-system.js";
import { Exit, systemImports } from "./wasi.js";

/**
 * @typedef {object} Start
 * @property {WebAssembly.Module} module
 * @property {[string, Blob | string][]} files
 * @property {string | undefined} results The name of its file in the results folder. Without one it uses memory.
 * @property {string} request For lua/driver.lua.
 */

const MOST_PRINTED_BYTES = 200_000;
const PROMPT_WRITES = 200;

/** @type {(kind: string, value?: unknown) => void} */
const post = (kind, value) => self.postMessage({ kind, value });

/** It stands still while it is held, so that pauses do not count in a job's times. */
class Clock {
  #skipped = 0;
  /** @type {number | undefined} */
  #heldAt;

  now = () => (this.#heldAt ?? performance.now()) - this.#skipped;

  /** @param {number} isHeld */
  hold = (isHeld) => {
    if (this.#heldAt !== undefined) this.#skipped += performance.now() - this.#heldAt;
    this.#heldAt = isHeld ? performance.now() : undefined;
  };
}

/** A script may never come back from a loop, so its first writes go out at once. Later ones would flood the page. */
class Printer {
  #decoder = new TextDecoder();
  #room = MOST_PRINTED_BYTES;
  #writes = 0;
  #held = "";

  /** @param {Uint8Array} bytes */
  print = (bytes) => {
    if (this.#room < 0) return;
    this.#held += this.#decoder.decode(bytes.subarray(0, this.#room), { stream: true });
    this.#room -= bytes.length;
    if (this.#room < 0) this.#held += "\n… The rest is not shown. Write it to a file to download all of it.\n";
    if (++this.#writes < PROMPT_WRITES || this.#writes % PROMPT_WRITES === 0 || this.#room < 0) this.flush();
  };

  flush() {
    if (this.#held) post("print", this.#held);
    this.#held = "";
  }
}

/** @param {Start} start */
async function open({ module, files: inputs, results }) {
  const [outputs, scratch] = results
    ? await Promise.all([openResults(results), createSpillFile()])
    : [new MemoryBacking(), new MemoryBacking()];
  const printer = new Printer();
  const files = new FileSystem(inputs, new Disk(outputs), new Disk(scratch), printer.print);
  const runtime = new Runtime(/** @type {any} */ (files)); // The storage imports use only a platform's files.
  const clock = new Clock();
  const { wasi, paths } = systemImports(() => runtime.native, files, clock.now);
  /** @type {(kind: number, at: number, size: number) => void} */
  const postText = (kind, at, size) => post(runtime.native.text(kind), runtime.native.text(at, size));
  const instance = await WebAssembly.instantiate(module, {
    host: {
      ...storageImports(runtime),
      ...decoderImports(runtime),
      ...zoneImports(runtime),
      now_ms: clock.now,
      date_ms: () => Date.now(),
      log() {},
    },
    playground: { ...paths, post: postText, hold_clock: clock.hold },
    wasi_snapshot_preview1: wasi,
    env: { emscripten_notify_memory_growth: () => runtime.native.noteGrowth() },
  });
  const native = new Native(instance);
  runtime.native = native;

  /** @param {string} order */
  return async (order) => {
    try {
      if (native.c.playground_resume(...native.lend(order))) return post("idle");
    } catch (thrown) {
      if (!(thrown instanceof Exit && thrown.status === 0)) post("crash", messageOf(thrown));
    } finally {
      printer.flush();
    }
    await scratch.remove();
    post("end", files.written(await outputs.finish()));
  };
}

/** @type {((order: string) => Promise<void>) | undefined} */
let resume;

/** @param {MessageEvent<Start | string>} event The page sends an order only when the last has been answered. */
self.onmessage = async ({ data }) => {
  try {
    if (typeof data !== "string") resume = await open(data);
    await resume?.(typeof data === "string" ? data : data.request);
  } catch (thrown) {
    post("crash", messageOf(thrown));
    post("end", new Map());
  }
};
