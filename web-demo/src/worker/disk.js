// Any number of files inside one. A browser opens a file only asynchronously, and a Lua script cannot wait for that, so
// the worker opens one beforehand and hands it out in extents.

/**
 * @typedef {object} Backing No call crosses the end of an extent.
 * @property {(offset: number, into: Uint8Array) => number} read
 * @property {(offset: number, bytes: Uint8Array) => number} write
 */

const EXTENT_BYTES = 1 << 19;

/** For a browser that gives the page no storage. */
export class MemoryBacking {
  /** @type {Uint8Array<ArrayBuffer>[]} */
  #extents = [];

  /** @param {number} offset */
  #from(offset) {
    while (this.#extents.length * EXTENT_BYTES <= offset) this.#extents.push(new Uint8Array(EXTENT_BYTES));
    return this.#extents[Math.floor(offset / EXTENT_BYTES)].subarray(offset % EXTENT_BYTES);
  }

  /** @type {Backing["read"]} */
  read(offset, into) {
    into.set(this.#from(offset).subarray(0, into.length));
    return into.length;
  }

  /** @type {Backing["write"]} */
  write(offset, bytes) {
    this.#from(offset).set(bytes);
    return bytes.length;
  }

  async finish() {
    return new Blob(this.#extents);
  }

  async remove() {
    this.#extents = [];
  }
}

export class Disk {
  /** @type {number[]} */
  #free = [];
  #end = 0;

  /** @param {Backing} backing */
  constructor(backing) {
    this.backing = backing;
  }

  /** @returns {number} The offset of an extent that nobody uses. */
  take() {
    if (this.#free.length === 0) {
      this.#free.push(this.#end);
      this.#end += EXTENT_BYTES;
    }
    return /** @type {number} */ (this.#free.pop());
  }

  /** @param {number} extent */
  giveBack(extent) {
    this.#free.push(extent);
  }
}

/** A read or a write stops at the end of an extent, and says how far it got. */
export class DiskFile {
  size = 0;
  /** @type {Map<number, number>} By their place in the file. */
  #extents = new Map();
  #disk;

  /** @param {Disk} disk */
  constructor(disk) {
    this.#disk = disk;
  }

  /** @param {number} offset */
  #place(offset) {
    const index = Math.floor(offset / EXTENT_BYTES);
    const extent = this.#extents.get(index) ?? this.#disk.take();
    this.#extents.set(index, extent);
    return extent + (offset % EXTENT_BYTES);
  }

  /** @type {Backing["read"]} */
  read(offset, into) {
    const count = Math.min(this.size - offset, EXTENT_BYTES - (offset % EXTENT_BYTES));
    return count > 0 ? this.#disk.backing.read(this.#place(offset), into.subarray(0, count)) : 0;
  }

  /** @type {Backing["write"]} */
  write(offset, bytes) {
    const part = bytes.subarray(0, EXTENT_BYTES - (offset % EXTENT_BYTES));
    this.#disk.backing.write(this.#place(offset), part);
    this.size = Math.max(this.size, offset + part.length);
    return part.length;
  }

  discard() {
    for (const extent of this.#extents.values()) this.#disk.giveBack(extent);
    this.#extents.clear();
    this.size = 0;
  }

  /**
   * Copies nothing: the result is a view of the disk.
   * @param {Blob} whole All of the backing.
   */
  cutFrom(whole) {
    /** @type {{ start: number, end: number }[]} */
    const ranges = [];
    for (let offset = 0; offset < this.size; offset += EXTENT_BYTES) {
      const start = this.#place(offset);
      if (ranges.at(-1)?.end !== start) ranges.push({ start, end: start });
      ranges[ranges.length - 1].end += Math.min(EXTENT_BYTES, this.size - offset);
    }
    return new Blob(ranges.map(({ start, end }) => whole.slice(start, end)));
  }
}
