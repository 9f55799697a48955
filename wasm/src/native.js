// One instance of dovetail.wasm, and the ways that values cross into its memory.
// Any call into it may grow the memory, so a view is used at once and never kept.
import { DovetailError } from "./errors.js";

export const OK = 0;
export const AGAIN = 1;
export const DONE = 2;
export const RESTARTED = 3;
export const IO_ERROR = -6;

const MESSAGE_BYTES = 1020;
const RESULT_BYTES = 40; // A dt_request is the largest.
const MOST_SPARE_BYTES = 8 << 20;
const encoder = new TextEncoder();

export const MOST_DECODED_BYTES = 1 << 30; // Safari 16 to 18.4 throws once one decoder has been given 2 GiB in all.
const newDecoder = () => new TextDecoder("utf-8", { ignoreBOM: true });

export class Native {
  #memory;
  #scratch = 0;
  #scratchSize = 0;
  #decoder = newDecoder();
  #decodedBytes = 0;

  /** @param {WebAssembly.Instance} instance */
  constructor(instance) {
    /** The functions of dovetail.h. */
    this.c = /** @type {Record<string, (...values: any[]) => any>} */ (instance.exports);
    this.#memory = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
    this.bytes = new Uint8Array(this.#memory.buffer);
    this.view = new DataView(this.#memory.buffer);
    this.c._initialize();
    /** The dt_error of every call. */
    this.error = this.#allocate(4 + MESSAGE_BYTES);
    /** Where a call leaves its result, and the size of that. */
    this.out = this.#allocate(RESULT_BYTES);
    this.outSize = this.#allocate(4);
  }

  /** The module grows by just what it lacks, and each growth may start a garbage collection, so this adds some room. */
  noteGrowth() {
    try {
      this.#memory.grow(Math.min(this.#memory.buffer.byteLength >> 1, MOST_SPARE_BYTES) >> 16);
    } catch {
      // The module has what it asked for.
    }
    this.bytes = new Uint8Array(this.#memory.buffer);
    this.view = new DataView(this.#memory.buffer);
  }

  /** @param {number} size */
  #allocate(size) {
    return this.exists(this.c.malloc(size));
  }

  /**
   * @template T
   * @param {T | undefined} made A pointer, or what else the module needed memory for.
   * @returns {T} The same, if there was memory.
   */
  exists(made) {
    if (!made) throw new DovetailError("no_memory", "out of memory: the WebAssembly heap cannot grow");
    return made;
  }

  /**
   * A block of at least `size` bytes, which the next use of it overwrites.
   * @param {number} size
   */
  scratch(size) {
    if (size >= this.#scratchSize) {
      const larger = Math.max(size + (size >> 2), 4096);
      const block = this.#allocate(larger);
      this.c.free(this.#scratch);
      this.#scratch = block;
      this.#scratchSize = larger;
    }
    return this.#scratch;
  }

  /**
   * Writes UTF-8 and returns its size.
   * @param {string} text
   * @param {number} at Has room for three bytes for each unit of `text`.
   */
  encode(text, at) {
    const { bytes } = this;
    let size = 0;
    // For short ASCII this loop is several times faster than a call of the encoder.
    if (text.length <= 48) {
      for (let unit = 0; size < text.length; size++) {
        unit = text.charCodeAt(size);
        if (unit > 127) break;
        bytes[at + size] = unit;
      }
    }
    if (size === text.length) return size;
    return encoder.encodeInto(text, bytes.subarray(at, at + 3 * text.length)).written;
  }

  /**
   * Puts texts into the scratch block.
   * @param {...string} texts
   * @returns {number[]} The pointer and the size of each.
   */
  lend(...texts) {
    let at = this.scratch(3 * texts.reduce((sum, text) => sum + text.length, 0));
    return texts.flatMap((text) => {
      const size = this.encode(text, at);
      at += size;
      return [at - size, size];
    });
  }

  /**
   * Puts pointers into the scratch block.
   * @param {number[]} words
   */
  lendWords(words) {
    const at = this.scratch(4 * words.length);
    new Uint32Array(this.bytes.buffer, at, words.length).set(words);
    return at;
  }

  /**
   * @param {number} at
   * @param {number} [size] Up to the terminating zero, by default.
   */
  text(at, size = this.bytes.indexOf(0, at) - at) {
    this.#decodedBytes += size;
    if (this.#decodedBytes > MOST_DECODED_BYTES) {
      this.#decoder = newDecoder();
      this.#decodedBytes = size;
    }
    return this.#decoder.decode(this.bytes.subarray(at, at + size));
  }

  /** @param {number} at */
  word(at) {
    return this.view.getUint32(at, true);
  }

  /**
   * Words a failure into one of the core's dt_error.
   * @param {number} error
   * @param {number} status
   * @param {string} message
   */
  fail(error, status, message) {
    const { written } = encoder.encodeInto(message, this.bytes.subarray(error + 4, error + 3 + MESSAGE_BYTES));
    this.bytes[error + 4 + written] = 0;
    this.view.setInt32(error, status, true);
    return status;
  }

  /**
   * Throws the failure of a call that was given `this.error`.
   * @param {number} status
   */
  check(status) {
    if (status < 0) throw this.failure(status);
    return status;
  }

  /** @param {number} status */
  failure(status) {
    return new DovetailError(this.text(this.c.dt_status_name(status)), this.text(this.error + 4));
  }

  /**
   * Calls a function whose last two parameters are its result and its error.
   * @param {string} name
   * @param {...unknown} values
   */
  make(name, ...values) {
    this.check(this.c[name](...values, this.out, this.error));
    return this.word(this.out);
  }

  /**
   * Calls a function that sizes a text, and writes it if there is room.
   * @param {string} name
   * @param {number} source
   */
  makeText(name, source) {
    for (let capacity = 0; ; capacity = this.word(this.outSize) + 1) {
      const at = this.scratch(capacity);
      const status = this.check(this.c[name](source, at, capacity, this.outSize, this.error));
      if (status !== AGAIN) return this.text(at, this.word(this.outSize));
    }
  }
}
