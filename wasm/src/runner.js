// Runs a user's function for a job: a producer, or one call of a verb's function.
// It goes on only while the job has asked for a batch that it has not got, and only within the engine's slice.
import { BatchReader } from "./batches.js";
import { Builder, isRow } from "./builder.js";
import { kindOf, misuse } from "./errors.js";
import { isPlainObject } from "./options.js";

/** @import { JobContext, Request } from "./requests.js" */
/**
 * Takes a row; or, where there is a schema, its values in order. When it returns a promise, wait for that.
 * @typedef {(...row: any[]) => Promise<void> | undefined} Emit
 */

const ROWS_PER_LOOK = 16; // Between two looks at the clock.
const TRICKLE_MS = 50;

export class Runner {
  #context;
  #builder;
  #isDeclared;
  /** @type {number[]} */
  #ready = [];
  /** @type {bigint | undefined} The request that waits for an answer. */
  #request;
  /** @type {{ promise: Promise<void>, resolve: () => void } | undefined} */
  #pause;
  /** @type {{ input: number, isAsked: boolean, take: (batch: number) => void }[]} */
  #reads = [];
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #trickleTimer;
  #untilLook = ROWS_PER_LOOK;
  #isBreathing = false;
  #hasReturned = false;
  isClosed = false;
  /** @type {(() => void) | undefined} */
  onClose;

  /**
   * @param {JobContext} context
   * @param {string} schema
   * @param {(runner: Runner) => unknown} body
   */
  constructor(context, schema, body) {
    this.#context = context;
    this.#builder = new Builder(context.runtime, schema);
    this.#isDeclared = schema !== "";
    this.#run(body);
  }

  /** @param {(runner: Runner) => unknown} body */
  async #run(body) {
    try {
      await undefined;
      if (!this.isClosed) await body(this);
      this.#hasReturned = true;
      this.flush();
    } catch (thrown) {
      if (!this.isClosed) this.#context.fail(thrown);
    }
  }

  /** @type {Emit} */
  emit = (...row) => {
    if (this.isClosed || this.#hasReturned) throw misuse("emit was called after its function or job had ended");
    const isPositional = this.#isDeclared && !(row.length === 1 && isRow(row[0]));
    if (isPositional ? this.#builder.addValues(row) : this.#builder.addRow(row[0])) this.flush();
    else if (this.#builder.length === 1) this.#trickleTimer = setTimeout(this.#flushTrickle, TRICKLE_MS);
    return this.pace();
  };

  /** @returns {Promise<void> | undefined} What to wait for, if the job has no room or the slice is over. */
  pace() {
    if (this.isClosed) throw misuse("the function's job has ended");
    if (this.#request === undefined && this.#reads.length === 0) return this.#awaitRequest();
    if (--this.#untilLook > 0) return undefined;
    this.#untilLook = ROWS_PER_LOOK;
    return this.#context.runtime.msLeft() > 0 ? undefined : this.#breathe();
  }

  async #breathe() {
    this.#isBreathing = true;
    await this.#context.runtime.breathe();
    this.#isBreathing = false;
  }

  /**
   * The next batch of one of the call's inputs, as `copy` makes it; nothing at the input's end.
   * @template T
   * @param {number} input
   * @param {(reader: BatchReader) => T} copy
   * @returns {Promise<T | undefined>}
   */
  read(input, copy) {
    if (this.isClosed || this.#hasReturned) throw misuse("rows were read after their function or job had ended");
    return new Promise((resolve, reject) => {
      /** @param {number} batch */
      const take = (batch) => {
        if (this.isClosed) reject(misuse("the function's job has ended"));
        else resolve(batch ? this.copyInput(batch, copy) : undefined);
      };
      this.#reads.push({ input, isAsked: false, take });
      this.#deliver();
    });
  }

  /**
   * Frees a batch of the call's input once `copy` has read it.
   * @template T
   * @param {number} batch
   * @param {(reader: BatchReader) => T} copy
   */
  copyInput(batch, copy) {
    const { native } = this.#context.runtime;
    try {
      this.#builder.noteInput(batch);
      return copy(new BatchReader(native, batch));
    } finally {
      native.c.dt_batch_free(batch);
    }
  }

  /** @param {Request} request */
  serve(request) {
    this.#request = request.id;
    if (this.#reads[0]?.isAsked) this.#reads.shift()?.take(request.rows);
    this.#deliver();
  }

  close() {
    if (this.isClosed) return;
    this.isClosed = true;
    clearTimeout(this.#trickleTimer);
    for (const batch of this.#ready.splice(0)) this.#context.runtime.native.c.dt_batch_free(batch);
    this.#builder.free();
    this.#pause?.resolve();
    for (const read of this.#reads.splice(0)) if (!this.#hasReturned) read.take(0);
    this.onClose?.();
  }

  #awaitRequest() {
    if (!this.#pause) {
      let resolve = () => {};
      /** @type {Promise<void>} */
      const promise = new Promise((settle) => {
        resolve = settle;
      });
      this.#pause = { promise, resolve };
    }
    return this.#pause.promise;
  }

  /** Makes a batch of the rows that were emitted, however few. */
  flush() {
    if (this.isClosed) return;
    clearTimeout(this.#trickleTimer);
    if (this.#builder.length > 0) this.#ready.push(this.#builder.take());
    this.#deliver();
  }

  /**
   * Rows that come slowly move on without a full batch. A function that only waits for the engine is left alone, so
   * that its batches, and the types that the first one sets, do not depend on the clock.
   */
  #flushTrickle = () => {
    const waitsForEngine = this.#isBreathing || this.#pause || this.#reads.length > 0;
    try {
      if (waitsForEngine) this.#trickleTimer = setTimeout(this.#flushTrickle, TRICKLE_MS);
      else this.flush();
    } catch (thrown) {
      this.#context.fail(thrown);
    }
  };

  #deliver() {
    const request = this.#request;
    if (request === undefined) return;
    const [read] = this.#reads;
    if (this.#ready.length === 0 && !this.#hasReturned && !read) {
      this.#pause?.resolve();
      this.#pause = undefined;
      return;
    }
    this.#request = undefined;
    if (this.#ready.length > 0) {
      this.#context.answer(request, /** @type {number} */ (this.#ready.shift()));
    } else if (this.#hasReturned) {
      this.#context.answer(request, 0);
      this.close();
    } else {
      read.isAsked = true;
      this.#context.askForRows(request, read.input);
    }
  }
}

/**
 * For what a function with an `emit` has returned. Rows there would be lost without a word, as would a generator's.
 * @param {string} verb
 * @param {any} result
 */
export function refuseReturnedRows(verb, result) {
  const isIterator = typeof result?.next === "function";
  if (!isIterator && !(Array.isArray(result) ? result.some(isPlainObject) : isPlainObject(result))) return;
  const found = isIterator ? "an iterator" : kindOf(result);
  throw misuse(`${verb}: its function returned ${found}; pass each row to emit, and return nothing`);
}
