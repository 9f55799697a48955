// Parquet files whose bytes take a while to come, from a server or a Blob. The core says which bytes it will read soon.
// Such hints are merged where they nearly touch, and requested several at a time. The core opens a file many times and
// reads its footer each time, so the ranges belong to the job, whose files share one bounded buffer.
import { Background } from "./files.js";

/** @import { OpenFile } from "./storage.js" */
/** @typedef {{ start: number, end: number }} Span */
/** @typedef {Span & { file: RangedFile, reader?: RangeReader, bytes?: Uint8Array }} Range Has no bytes until they come. */

const KIB = 1 << 10;
const MIB = 1 << 20;
const HELD_BYTES = 48 * MIB;
const UNREAD_BYTES = 32 * MIB;
const BYTES_PER_RANGE = KIB; // So that tiny ranges are bounded in number too.
const LARGEST_REQUEST = 2 * MIB;
const MERGED_GAP = 8 * KIB;
const LIKELY_FOOTER = 32 * KIB;
const PARALLEL_REQUESTS = 6;
/** What is fetched at least for a read that had no hint. */
export const SMALLEST_REQUEST = 16 * KIB;

/** As for the core, the first byte of a struct must follow the magic, since text may start with PAR1 too. */
export const PARQUET_START = "PAR1\x15";

/** @param {Uint8Array} head */
export function startsAsParquet(head) {
  return String.fromCharCode(...head.subarray(0, PARQUET_START.length)) === PARQUET_START;
}

/**
 * @param {Span[]} spans In order, and apart.
 * @param {number} offset
 * @returns {number} The index of the first span that ends after the offset.
 */
function search(spans, offset) {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (spans[middle].end > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** @param {Span} span */
const weightOf = ({ start, end }) => end - start + BYTES_PER_RANGE;

/** The ranges of one job. Those that have been read to their end are evicted first, the least recently used first. */
export class RangeBuffer {
  /** @type {Set<Range>} */
  #unread = new Set();
  /** @type {Set<Range>} */
  #spent = new Set();
  #heldBytes = 0;
  #unreadBytes = 0;

  get hasRoomForHints() {
    return this.#unreadBytes < UNREAD_BYTES;
  }

  /** @param {Range} range */
  add(range) {
    this.#heldBytes += weightOf(range);
    this.#unreadBytes += weightOf(range);
    this.#evict(this.#spent);
    this.#evict(this.#unread);
    this.#unread.add(range);
  }

  /**
   * @param {Range} range
   * @param {boolean} isSpent
   */
  touch(range, isSpent) {
    const wasUnread = this.#unread.delete(range);
    this.#spent.delete(range);
    if (wasUnread && isSpent) this.#unreadBytes -= weightOf(range);
    (wasUnread && !isSpent ? this.#unread : this.#spent).add(range);
  }

  /** @param {RangeReader} reader It will read no more. */
  release(reader) {
    for (const range of this.#unread) if (range.reader === reader) this.touch(range, true);
  }

  /** @param {Range} range */
  drop(range) {
    this.touch(range, true);
    this.#spent.delete(range);
    this.#heldBytes -= weightOf(range);
    range.file.ranges.splice(search(range.file.ranges, range.start), 1);
  }

  /** @param {Set<Range>} ranges */
  #evict(ranges) {
    for (const range of ranges) {
      if (this.#heldBytes <= HELD_BYTES) return;
      if (range.bytes) this.drop(range);
    }
  }
}

/** One file, for all the times that a job opens it. */
export class RangedFile {
  /** @type {Range[]} In order, and apart. */
  ranges = [];
  #fetch;

  /**
   * @param {number} size
   * @param {Uint8Array} head Its first bytes.
   * @param {(start: number, end: number) => Promise<Uint8Array>} fetch
   * @param {RangeBuffer} buffer
   */
  constructor(size, head, fetch, buffer) {
    this.size = size;
    this.buffer = buffer;
    this.#fetch = fetch;
    this.ranges.push({ file: this, start: 0, end: head.length, bytes: head });
    buffer.add(this.ranges[0]);
    buffer.touch(this.ranges[0], true);
  }

  /**
   * @param {() => void} wake
   * @returns {OpenFile}
   */
  open(wake) {
    return new RangeReader(this, wake);
  }

  /** @param {number} offset */
  rangeAt(offset) {
    const range = this.ranges.at(search(this.ranges, offset));
    return range && range.start <= offset ? range : undefined;
  }

  /**
   * Requests the start of a span, up to the next range that is at hand. Its first byte must be missing.
   * @param {number} start
   * @param {number} wantedEnd
   * @param {RangeReader} reader
   */
  request(start, wantedEnd, reader) {
    const index = search(this.ranges, start);
    const end = Math.min(wantedEnd, start + LARGEST_REQUEST, this.ranges.at(index)?.start ?? this.size);
    /** @type {Range} */
    const range = { file: this, start, end, reader };
    this.ranges.splice(index, 0, range);
    this.buffer.add(range);
    reader.requests.run(async () => {
      try {
        range.bytes = await this.#fetch(start, end);
      } finally {
        if (!range.bytes) this.buffer.drop(range); // A task that is retried asks again.
      }
    });
    return range;
  }
}

/** One opening of a file. Its hints wait for its next read, so that those of one row group are merged. */
class RangeReader {
  #file;
  /** @type {Span[]} In order, and apart. */
  #hints = [];
  #stride = 0;

  /**
   * @param {RangedFile} file
   * @param {() => void} wake
   */
  constructor(file, wake) {
    this.requests = new Background(wake);
    this.#file = file;
    this.size = file.size;
  }

  /**
   * @param {number} offset
   * @param {Uint8Array} into
   */
  read(offset, into) {
    const file = this.#file;
    this.requests.check();
    if (offset >= file.size) return 0;
    const range = file.rangeAt(offset) ?? this.#requestMissing(offset, into.length);
    const part = range.bytes?.subarray(offset - range.start, offset - range.start + into.length);
    if (part) {
      into.set(part);
      file.buffer.touch(range, offset + part.length === range.end);
    }
    this.#requestHinted();
    return part?.length;
  }

  /**
   * @param {number} offset
   * @param {number} size
   */
  prefetch(offset, size) {
    const hints = this.#hints;
    const hint = { start: offset, end: Math.min(offset + size, this.size) };
    const index = search(hints, offset - MERGED_GAP);
    while (index < hints.length && hints[index].start < hint.end + MERGED_GAP) {
      const [near] = hints.splice(index, 1);
      hint.start = Math.min(hint.start, near.start);
      hint.end = Math.max(hint.end, near.end);
    }
    hints.splice(index, 0, hint);
  }

  close() {
    this.#file.buffer.release(this);
  }

  /**
   * @param {number} offset
   * @param {number} size
   */
  #requestMissing(offset, size) {
    const file = this.#file;
    const hint = this.#hints.at(search(this.#hints, offset));
    const gapStart = file.ranges[search(file.ranges, offset) - 1]?.end ?? 0;
    if (hint && hint.start <= offset) {
      // A row group that starts where the last range ended means that the whole file is wanted, so fetch ever more.
      this.#stride = gapStart === offset ? Math.min(2 * this.#stride + SMALLEST_REQUEST, LARGEST_REQUEST) : 0;
      return file.request(offset, Math.max(hint.end, offset + this.#stride), this);
    }
    const start = Math.max(gapStart, Math.min(offset, file.size - LIKELY_FOOTER));
    return file.request(start, offset + Math.max(size, SMALLEST_REQUEST), this);
  }

  #requestHinted() {
    const file = this.#file;
    const hints = this.#hints;
    while (hints.length > 0 && this.requests.load < PARALLEL_REQUESTS && file.buffer.hasRoomForHints) {
      const [hint] = hints;
      if (hint.start >= hint.end) hints.shift();
      else hint.start = (file.rangeAt(hint.start) ?? file.request(hint.start, hint.end, this)).end;
    }
  }
}
