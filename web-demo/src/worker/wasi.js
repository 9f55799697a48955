// The system calls behind Lua's `io` and `os`. They reach the script's file system and the printed output, and no more.

/** @import { Native } from "../../../wasm/src/native.js" */
/** @import { OpenFile } from "../../../wasm/src/storage.js" */
/** @import { FileSystem } from "./file-system.js" */

const [SUCCESS, ACCESS, BAD_DESCRIPTOR, INVALID, IO, NO_ENTRY, NOT_SUPPORTED] = [0, 2, 8, 28, 29, 44, 58];
const [STDIN, STDOUT, STDERR] = [0, 1, 2];
const REAL_TIME = 0;

/** Thrown through the module by `os.exit`. */
export class Exit extends Error {
  /** @param {number} status */
  constructor(status) {
    super(`the script exited with status ${status}`);
    this.status = status;
  }
}

/**
 * @param {() => Native} native
 * @param {FileSystem} files
 * @param {() => number} nowMs
 */
export function systemImports(native, files, nowMs) {
  /** @type {Map<number, { file: OpenFile, position: number, end: number }>} */
  const descriptors = new Map();
  let lastDescriptor = STDERR;
  descriptors.set(STDIN, { file: { read: () => 0, close() {} }, position: 0, end: 0 });
  for (const descriptor of [STDOUT, STDERR]) {
    descriptors.set(descriptor, { file: files.openToReplace("-"), position: 0, end: 0 });
  }

  /**
   * @param {"read" | "write"} method
   * @returns {(descriptor: number, vectors: number, count: number, out: number) => number}
   */
  const transfer = (method) => (descriptor, vectors, count, out) => {
    const entry = descriptors.get(descriptor);
    const move = entry?.file[method];
    if (!move) return BAD_DESCRIPTOR;
    const start = entry.position;
    try {
      for (let i = 0; i < count; i++) {
        const at = native().word(vectors + 8 * i);
        let bytes = native().bytes.subarray(at, at + native().word(vectors + 8 * i + 4));
        for (let moved = 1; moved > 0 && bytes.length > 0; bytes = bytes.subarray(moved)) {
          moved = move(entry.position, bytes) ?? 0;
          entry.position += moved;
        }
      }
    } catch {
      return IO;
    }
    entry.end = Math.max(entry.end, entry.position);
    native().view.setUint32(out, entry.position - start, true);
    return SUCCESS;
  };

  /** @type {Record<string, (...values: any[]) => number>} */
  const wasi = {
    fd_read: transfer("read"),
    fd_write: transfer("write"),
    fd_seek(descriptor, offset, whence, out) {
      const entry = descriptors.get(descriptor);
      if (!entry) return BAD_DESCRIPTOR;
      const position = [0, entry.position, entry.end][whence] + Number(offset);
      if (!(position >= 0)) return INVALID;
      entry.position = position;
      native().view.setBigUint64(out, BigInt(position), true);
      return SUCCESS;
    },
    fd_close: (descriptor) => (descriptors.delete(descriptor) ? SUCCESS : BAD_DESCRIPTOR),
    clock_time_get(clock, _, out) {
      native().view.setBigUint64(out, BigInt(Math.round(1e6 * (clock === REAL_TIME ? Date.now() : nowMs()))), true);
      return SUCCESS;
    },
    environ_sizes_get: () => NOT_SUPPORTED,
    environ_get: () => NOT_SUPPORTED,
    proc_exit(status) {
      throw new Exit(status);
    },
  };

  /** These answer as Linux does, with a descriptor or minus an error's number.
   * @type {Record<string, (...values: number[]) => number>} */
  const paths = {
    open(at, writes, creates, truncates, appends) {
      const path = native().text(at);
      if (!creates && !files.has(path)) return -NO_ENTRY;
      try {
        const file = writes ? files.openToWrite(path, truncates !== 0) : files.openToRead(path);
        const end = file.size ?? 0;
        descriptors.set(++lastDescriptor, { file, position: appends ? end : 0, end });
        return lastDescriptor;
      } catch {
        return -ACCESS;
      }
    },
    unlink(at) {
      if (!files.has(native().text(at))) return -NO_ENTRY;
      files.remove(native().text(at));
      return SUCCESS;
    },
    rename: (from, to) => (files.rename(native().text(from), native().text(to)) ? SUCCESS : -NO_ENTRY),
  };
  return { wasi, paths };
}
