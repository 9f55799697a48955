// Inlets: datasets for code that is called back with its rows, and so can neither wait nor be asked.
import { Dataset } from "./dataset.js";
import { misuse } from "./errors.js";
import { iterableServer } from "./sources.js";

/** @import { Row } from "./batches.js" */
/** @import { Runtime } from "./runtime.js" */

const QUEUED_ROWS = 4096;
const QUEUED_BYTES = 1 << 20;

/** @type {WeakMap<object, ReadableStream>} For `read`, the chunks of each inlet of bytes. */
export const inletChunks = new WeakMap();

export class Inlet extends Dataset {
  #queue;
  #state;

  /**
   * @param {Runtime} runtime
   * @param {{ schema?: string, bytes?: boolean }} options
   */
  constructor(runtime, { bytes, ...settings }) {
    if (bytes && settings.schema) throw misuse("an inlet of bytes has no schema; give types to read");
    const state = { isClosed: false, hasRefused: false, onDrain: () => {} };
    /** @type {ReadableStreamDefaultController | undefined} */
    let queue;
    const stream = new ReadableStream(
      {
        start(controller) {
          queue = controller;
        },
        pull() {
          if (!state.hasRefused) return;
          state.hasRefused = false;
          state.onDrain();
        },
        cancel() {
          state.isClosed = true;
        },
      },
      bytes
        ? { highWaterMark: QUEUED_BYTES, size: (chunk) => chunk.byteLength ?? chunk.length }
        : { highWaterMark: QUEUED_ROWS },
    );
    super({ runtime, verb: "host", settings, inputs: [], serve: iterableServer(stream, settings.schema ?? "") });
    this.#queue = /** @type {ReadableStreamDefaultController} */ (queue);
    this.#state = state;
    if (bytes) inletChunks.set(this, stream);
  }

  /** Whether it takes no more: it was finished or failed, or its job has ended. */
  get closed() {
    return this.#state.isClosed;
  }

  /**
   * Never waits. The row is kept, not copied, so leave it unchanged.
   * @param {Row | Uint8Array | string} row A chunk, for an inlet of bytes.
   * @returns {boolean} False when the inlet is full or closed, and has taken nothing.
   */
  push(row) {
    if (this.closed) return false;
    this.#state.hasRefused = (this.#queue.desiredSize ?? 0) <= 0;
    if (this.#state.hasRefused) return false;
    this.#queue.enqueue(row);
    return true;
  }

  /** @param {() => void} callback Is called each time that there is room again after a push was refused. */
  onDrain(callback) {
    this.#state.onDrain = callback;
  }

  /** Says that there are no more rows. */
  finish() {
    if (!this.closed) this.#queue.close();
    this.#state.isClosed = true;
  }

  /** @param {unknown} reason Becomes the cause of its job's error. */
  fail(reason) {
    if (!this.closed) this.#queue.error(reason ?? new Error("the inlet failed"));
    this.#state.isClosed = true;
  }
}
