// All the files that a script can see: those that the visitor added, the Lua package, and what it writes itself.
// Every call answers at once, because Lua's `io` cannot wait, nor can a job inside a function of the script's.
import { bytesFile } from "../../../wasm/src/files.js";
import { DiskFile } from "./disk.js";

/** @import { Disk } from "./disk.js" */
/** @import { OpenFile } from "../../../wasm/src/storage.js" */

const [SMALLEST_WINDOW, LARGEST_WINDOW] = [1 << 16, 4 << 20];

/**
 * The window grows only while the file is read in order, since Parquet is read a page here and a page there.
 * @param {Blob} blob
 * @returns {OpenFile}
 */
function openBlob(blob) {
  const reader = new /** @type {any} */ (globalThis).FileReaderSync();
  let start = 0;
  let window = new Uint8Array();
  return {
    size: blob.size,
    read(offset, into) {
      if (offset >= blob.size) return 0;
      if (offset < start || offset >= start + window.length) {
        const size = offset === start + window.length ? Math.min(2 * window.length, LARGEST_WINDOW) : 0;
        const end = offset + Math.max(size, SMALLEST_WINDOW);
        try {
          window = new Uint8Array(reader.readAsArrayBuffer(blob.slice(offset, end)));
        } catch {
          throw new Error("it has changed or moved since it was added; add it again");
        }
        start = offset;
      }
      const part = window.subarray(offset - start, offset - start + into.length);
      into.set(part);
      return part.length;
    },
    close() {},
  };
}

/**
 * @param {DiskFile} file
 * @param {() => void} [close]
 * @returns {OpenFile}
 */
function openDiskFile(file, close = () => {}) {
  return { size: file.size, read: file.read.bind(file), write: file.write.bind(file), close };
}

/** @param {string} path */
const tidy = (path) => path.replace(/^(\.\/+)+/, "");

export class FileSystem {
  /** @type {Map<string, Blob | string | DiskFile>} */
  #files;
  #outputs;
  #scratch;
  #print;

  /**
   * @param {[string, Blob | string][]} inputs
   * @param {Disk} outputs
   * @param {Disk} scratch
   * @param {(bytes: Uint8Array) => void} print
   */
  constructor(inputs, outputs, scratch, print) {
    this.#files = new Map(inputs);
    this.#outputs = outputs;
    this.#scratch = scratch;
    this.#print = print;
  }

  /** @param {string} path */
  has(path) {
    return this.#files.has(tidy(path));
  }

  /**
   * @param {string} path
   * @returns {OpenFile}
   */
  openToRead(path) {
    const file = this.#files.get(tidy(path));
    if (file === undefined) {
      const added = [...this.#files].filter(([, content]) => content instanceof Blob).map(([name]) => `"${name}"`);
      const others = added.length > 0 ? `; the files here are ${added.join(", ")}` : "";
      throw new Error(`no such file; drop it on this page first${others}`);
    }
    if (typeof file === "string") return bytesFile(new TextEncoder().encode(file));
    return file instanceof Blob ? openBlob(file) : openDiskFile(file);
  }

  /**
   * For Lua's `io`, whose writes show at once.
   * @param {string} path
   * @param {boolean} truncates
   */
  openToWrite(path, truncates) {
    const old = this.#files.get(tidy(path));
    if (!truncates && old instanceof DiskFile) return openDiskFile(old);
    if (!truncates && old !== undefined) throw new Error("an added file cannot be changed");
    const file = new DiskFile(this.#outputs);
    this.#files.set(tidy(path), file);
    return openDiskFile(file);
  }

  /**
   * @param {string} path
   * @returns {OpenFile}
   */
  openToReplace(path) {
    if (path !== "-") return this.#draft((file) => this.#files.set(tidy(path), file));
    /** @type {OpenFile["write"]} */
    const write = (_, bytes) => {
      this.#print(bytes);
      return bytes.length;
    };
    return { write, commit: () => true, close() {} };
  }

  /**
   * @param {string} path
   * @returns {OpenFile}
   */
  openFolder(path) {
    const prefix = `${tidy(path).replace(/\/+$/, "")}/`;
    /** @type {Map<string, DiskFile>} */
    const members = new Map();
    return {
      add: (name) => this.#draft((file) => members.set(prefix + name, file)),
      commit: () => {
        for (const name of this.#files.keys()) if (name.startsWith(prefix)) this.#files.delete(name);
        for (const [name, file] of members) this.#files.set(name, file);
        return true;
      },
      close() {},
    };
  }

  /**
   * @param {(file: DiskFile) => void} keep Is called if the file is committed.
   * @returns {OpenFile}
   */
  #draft(keep) {
    const file = new DiskFile(this.#outputs);
    let isKept = false;
    return {
      ...openDiskFile(file, () => isKept || file.discard()),
      commit() {
        keep(file);
        isKept = true;
        return true;
      },
    };
  }

  openScratch() {
    const file = new DiskFile(this.#scratch);
    return openDiskFile(file, () => file.discard());
  }

  /**
   * @param {string} pattern
   * @param {(part: string, name: string) => boolean} matches
   */
  list(pattern, matches) {
    if (this.has(pattern)) return [pattern];
    const parts = tidy(pattern).split("/");
    return [...this.#files.keys()].filter((path) => {
      const names = path.split("/");
      return names.length === parts.length && names.every((name, i) => matches(parts[i], name));
    });
  }

  makeFolder() {}

  /** @param {string} from @param {string} to */
  rename(from, to) {
    const file = this.#files.get(tidy(from));
    if (file === undefined) return false;
    this.remove(from);
    this.#files.set(tidy(to), file);
    return true;
  }

  /** @param {string} path */
  remove(path) {
    this.#files.delete(tidy(path));
    return undefined;
  }

  /**
   * @param {Blob} whole All that the disk of outputs holds.
   * @returns {Map<string, Blob>}
   */
  written(whole) {
    return new Map(
      [...this.#files].flatMap(([name, file]) => (file instanceof DiskFile ? [[name, file.cutFrom(whole)]] : [])),
    );
  }
}
