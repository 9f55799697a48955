// The platform's asynchronous sources and sinks as files that the core can poll. Each holds a bounded number of bytes.
// A user's stream is touched only after an await, so that its code never runs inside a step of the core.
import { kindOf } from "./errors.js";

/** @import { OpenFile } from "./storage.js" */

const MIB = 1 << 20;
const CACHED_BYTES = 16 * MIB;
const UNWRITTEN_BYTES = 2 * MIB;
const UNREADABLE = ["NotFoundError", "NotReadableError", "AbortError"]; // The last is Firefox's.

/** Work that goes on between steps. Its first failure is thrown by the next `check`. */
export class Background {
  #wake;
  /** @type {{ reason: unknown } | undefined} */
  #failure;
  /** The total weight of the work that has not ended. */
  load = 0;

  /** @param {() => void} wake */
  constructor(wake) {
    this.#wake = wake;
  }

  /**
   * @param {() => unknown} work
   * @param {number} [weight]
   */
  async run(work, weight = 1) {
    this.load += weight;
    try {
      await Promise.resolve().then(work);
    } catch (reason) {
      this.#failure ??= { reason };
    }
    this.load -= weight;
    this.#wake();
  }

  check() {
    if (this.#failure) throw this.#failure.reason;
  }
}

/** Ranges of a file that have been asked for, each kept until it has been read to its end. */
export class RangeCache {
  /** @type {Set<{ start: number, end: number, bytes?: Uint8Array }>} */
  #ranges = new Set();
  #size = 0;
  #fetch;
  #background;

  /**
   * @param {(offset: number, size: number) => Promise<Uint8Array>} fetch
   * @param {Background} background
   */
  constructor(fetch, background) {
    this.#fetch = fetch;
    this.#background = background;
  }

  /**
   * @param {number} offset
   * @param {Uint8Array} into
   * @param {number} size How much to fetch, if the offset is not at hand.
   */
  read(offset, into, size) {
    this.#background.check();
    const range = this.#find(offset) ?? this.#request(offset, size);
    if (!range.bytes) return undefined;
    const part = range.bytes.subarray(offset - range.start, offset - range.start + into.length);
    into.set(part);
    if (offset + part.length >= range.end) this.#drop(range);
    return part.length;
  }

  /**
   * Has the first range from `offset` on that is missing fetched, if it starts within `size` bytes and there is room.
   * @param {number} offset
   * @param {number} size
   */
  prefetch(offset, size) {
    let start = offset;
    for (let range = this.#find(start); range; range = this.#find(start)) start = range.end;
    if (start < offset + size && this.#size < CACHED_BYTES / 2) this.#request(start, Math.min(size, MIB));
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  forget(start, end) {
    for (const range of this.#ranges) if (range.start < end && start < range.end) this.#drop(range);
  }

  /** @param {number} offset */
  #find(offset) {
    for (const range of this.#ranges) if (range.start <= offset && offset < range.end) return range;
    return undefined;
  }

  /** @param {{ start: number, end: number }} range */
  #drop(range) {
    this.#ranges.delete(range);
    this.#size -= range.end - range.start;
  }

  /**
   * @param {number} start
   * @param {number} size
   */
  #request(start, size) {
    for (const oldest of this.#ranges) {
      if (this.#size + size <= CACHED_BYTES) break;
      if (oldest.bytes) this.#drop(oldest);
    }
    /** @type {{ start: number, end: number, bytes?: Uint8Array }} */
    const range = { start, end: start + size };
    this.#ranges.add(range);
    this.#size += size;
    this.#background.run(async () => {
      range.bytes = await this.#fetch(start, size);
    }, 0);
    return range;
  }
}

/**
 * @param {Uint8Array} bytes
 * @returns {OpenFile}
 */
export function bytesFile(bytes) {
  return {
    size: bytes.length,
    read(offset, into) {
      const part = bytes.subarray(offset, offset + into.length);
      into.set(part);
      return part.length;
    },
    close() {},
  };
}

/**
 * Words a failure itself, since a browser's own words do not tell what the user did.
 * @param {Blob} blob
 * @param {number} offset
 * @param {number} size
 */
export async function readSlice(blob, offset, size) {
  // To Firefox a folder is an empty file, which fails only when it is read whole.
  const slice = blob.size === 0 ? blob : blob.slice(offset, offset + size);
  try {
    return new Uint8Array(await slice.arrayBuffer());
  } catch (cause) {
    if (!(cause instanceof DOMException && UNREADABLE.includes(cause.name))) throw cause;
    throw new Error("it is a folder, or a file that was changed or removed after it was chosen", { cause });
  }
}

/**
 * @param {Blob} blob
 * @param {() => void} wake
 * @returns {OpenFile}
 */
export function blobFile(blob, wake) {
  const cache = new RangeCache((offset, size) => readSlice(blob, offset, size), new Background(wake));
  return {
    size: blob.size,
    read(offset, into) {
      if (offset > 0 && offset >= blob.size) return 0; // An empty one is read too, in case it is a folder.
      const count = cache.read(offset, into, MIB);
      if (count) cache.prefetch(offset + count, Math.min(2 * MIB, blob.size - offset - count));
      return count;
    },
    close() {},
  };
}

/**
 * Any iterable's values, or a ReadableStream's, which not every browser can iterate over.
 * @param {any} source
 * @returns {{ next: () => IteratorResult<unknown> | Promise<IteratorResult<unknown>>, return?: () => unknown }}
 */
export function iterate(source) {
  if (!(source instanceof ReadableStream)) return source[Symbol.asyncIterator]?.() ?? source[Symbol.iterator]();
  const reader = source.getReader();
  return { next: () => /** @type {Promise<any>} */ (reader.read()), return: () => reader.cancel() };
}

/**
 * @param {unknown} chunk
 * @returns {Uint8Array | undefined}
 */
export function asBytes(chunk) {
  if (ArrayBuffer.isView(chunk)) return new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  return chunk instanceof ArrayBuffer ? new Uint8Array(chunk) : undefined;
}

/**
 * Turns a stream's chunks into bytes. A string may end between the halves of a surrogate pair, so a first half waits
 * for the next chunk.
 * @returns {(chunk: unknown) => Uint8Array}
 */
function chunkEncoder() {
  const encoder = new TextEncoder();
  let half = "";
  return (chunk) => {
    const text = half + (typeof chunk === "string" ? chunk : "");
    const last = text.charCodeAt(text.length - 1);
    half = typeof chunk === "string" && last >= 0xd800 && last < 0xdc00 ? text.slice(-1) : "";
    if (typeof chunk === "string") return encoder.encode(half ? text.slice(0, -1) : text);
    const bytes = asBytes(chunk);
    if (!bytes) throw new TypeError(`a chunk must be bytes or a string, not ${kindOf(chunk)}; for rows, use from()`);
    return text ? Uint8Array.from([...encoder.encode(text), ...bytes]) : bytes;
  };
}

/**
 * @param {(closed: AbortSignal) => unknown} open Gives a stream or an iterable of chunks, or a promise of one.
 * @param {() => void} wake
 * @returns {OpenFile}
 */
export function streamFile(open, wake) {
  const background = new Background(wake);
  const closing = new AbortController();
  /** @type {Promise<ReturnType<typeof iterate>> | undefined} */
  let chunks;
  /** @type {Uint8Array} */
  let chunk = new Uint8Array();
  let ended = false;
  const encodeChunk = chunkEncoder();

  async function readChunk() {
    chunks ??= Promise.resolve(open(closing.signal)).then(iterate);
    const { done, value } = await (await chunks).next();
    ended = done === true;
    chunk = encodeChunk(ended ? new Uint8Array() : value);
  }

  return {
    read(_, into) {
      background.check();
      const part = chunk.subarray(0, into.length);
      into.set(part);
      chunk = chunk.subarray(part.length);
      if (chunk.length === 0 && !ended && background.load === 0) background.run(readChunk);
      return part.length > 0 || ended ? part.length : undefined;
    },
    close() {
      if (ended) return;
      background.run(async () => {
        closing.abort();
        await (await chunks)?.return?.();
      });
    },
  };
}

/**
 * @param {() => WritableStreamDefaultWriter | Promise<WritableStreamDefaultWriter>} open
 * @param {() => void} wake
 * @param {boolean} isAtomic Nothing shows until the writer is closed, so the job may abort it and open another.
 * @returns {OpenFile}
 */
export function writerFile(open, wake, isAtomic) {
  const background = new Background(wake);
  const writer = Promise.resolve().then(open);
  let committing = false;
  background.run(() => writer);
  return {
    size: isAtomic ? 0 : undefined,
    write(_, bytes) {
      background.check();
      if (background.load >= UNWRITTEN_BYTES) return undefined;
      const copy = bytes.slice();
      background.run(async () => (await writer).write(copy), copy.length);
      return bytes.length;
    },
    commit() {
      background.check();
      if (!committing) background.run(async () => (await writer).close());
      committing = true;
      return background.load === 0 || undefined;
    },
    close() {
      if (isAtomic && !committing) background.run(async () => (await writer).abort());
    },
  };
}
