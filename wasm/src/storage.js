// The imports behind the core's dt_storage. They never block: a file that is not ready says so, and wakes the jobs
// later. They never throw either, since an exception would unwind through the core.
import { messageOf } from "./errors.js";
import { AGAIN, DONE, IO_ERROR, OK } from "./native.js";
import { RangeBuffer, RangedFile } from "./ranges.js";

/** @import { Runtime } from "./runtime.js" */
/**
 * An open file. A method answers `undefined` for "not now", and is later called with the same arguments.
 * @typedef {object} OpenFile
 * @property {number} [size] A stream has none.
 * @property {number} [modifiedMs]
 * @property {number} [identity] Such as an inode number.
 * @property {(offset: number, into: Uint8Array) => number | undefined} [read] 0 at the end.
 * @property {(offset: number, bytes: Uint8Array) => number | undefined} [write]
 * @property {() => true | undefined} [commit]
 * @property {(offset: number, size: number) => void} [prefetch]
 * @property {(name: string) => OpenFile} [add] Of a folder.
 * @property {() => void} close
 */
/** @typedef {(wake: () => void, files: JobFiles) => OpenFile | undefined} Opener May answer "not now" too. */
/** @typedef {(files: JobFiles) => Promise<Opener>} Probe Never fails: it leaves a failure to the first read. */

const MODES = ["read", "write", "spill to"];
const READ = 0;
const REPLACE = 1;

/** The files of the job that is being stepped, its requests for them, and what went wrong. */
export class JobFiles {
  /** @type {Map<string, Opener>} Inputs that are not paths, by the name that the core knows them by. */
  inputs = new Map();
  /** @type {Map<string, Opener>} The same for an output. A checkpoint's files are written beside it. */
  outputs = new Map();
  /** @type {unknown} */
  lastFailure;
  /** @type {Map<Probe, Opener | undefined>} */
  #probed = new Map();
  #buffer = new RangeBuffer();
  /** @type {Set<AbortController>} One each, since `fetch` leaves its listener on a signal that lasts. */
  #requests = new Set();
  #isClosed = false;

  /**
   * Opens an input in the way that `probe` finds, which it is asked once in a job.
   * @param {Probe} probe
   * @param {() => void} wake
   */
  openProbed(probe, wake) {
    if (this.#probed.has(probe)) return this.#probed.get(probe)?.(wake, this);
    this.#probed.set(probe, undefined);
    Promise.resolve(this)
      .then(probe)
      .then((open) => {
        if (!this.#isClosed) this.#probed.set(probe, open);
        wake();
      });
    return undefined;
  }

  /**
   * @param {number} size
   * @param {Uint8Array} head The file's first bytes.
   * @param {(start: number, end: number) => Promise<Uint8Array>} fetch
   * @returns {Opener}
   */
  openByRanges(size, head, fetch) {
    const file = new RangedFile(size, head, fetch, this.#buffer);
    return (wake) => file.open(wake);
  }

  /**
   * Runs a request that the end of the job aborts.
   * @template T
   * @param {(signal: AbortSignal) => Promise<T>} request
   * @param {boolean} [lasts] Its body is read later.
   */
  async abortable(request, lasts) {
    const controller = new AbortController();
    if (this.#isClosed) controller.abort();
    this.#requests.add(controller);
    const outcome = await request(controller.signal);
    if (!lasts) this.#requests.delete(controller);
    return outcome;
  }

  close() {
    this.#isClosed = true;
    for (const request of this.#requests) request.abort();
    this.#requests.clear();
    this.#probed.clear();
    this.#buffer = new RangeBuffer();
  }
}

/** @param {Runtime} runtime */
export function storageImports(runtime) {
  const { platform } = runtime;
  /** @type {Map<number, { file: OpenFile, action: string }>} */
  const opened = new Map();
  let lastId = 0;

  /**
   * @param {string} action
   * @param {number} error
   * @param {() => number} work
   */
  function guard(action, error, work) {
    try {
      return work();
    } catch (thrown) {
      runtime.files.lastFailure = thrown;
      return runtime.native.fail(error, IO_ERROR, `cannot ${action}: ${messageOf(thrown)}`);
    }
  }

  /**
   * @param {string} action
   * @param {number} out
   * @param {number} error
   * @param {() => OpenFile | undefined} open
   */
  function keep(action, out, error, open) {
    return guard(action, error, () => {
      const file = open();
      if (!file) return AGAIN;
      lastId = (lastId % 2 ** 30) + 1;
      while (opened.has(lastId)) lastId++;
      opened.set(lastId, { file, action });
      runtime.native.view.setUint32(out, lastId, true);
      return OK;
    });
  }

  /** @param {number} id */
  function entry(id) {
    return /** @type {{ file: Required<OpenFile>, action: string }} */ (opened.get(id));
  }

  /**
   * @param {string} path
   * @param {number} mode
   */
  function openFile(path, mode) {
    const { files, wake, native } = runtime;
    const open = (mode === READ && files.inputs.get(path)) || (mode === REPLACE && files.outputs.get(path));
    if (open) return open(wake, files);
    if (mode === READ) return platform.openToRead(path, wake);
    if (mode === REPLACE) return platform.openToReplace(path, wake, native);
    return platform.openScratch(path, wake);
  }

  /**
   * @param {"read" | "write"} method
   * @returns {(context: number, id: number, offset: bigint, at: number, size: number, moved: number, error: number) => number}
   */
  function transfer(method) {
    return (_, id, offset, at, size, moved, error) =>
      guard(entry(id).action, error, () => {
        const count = entry(id).file[method](Number(offset), runtime.native.bytes.subarray(at, at + size));
        if (count === undefined) return AGAIN;
        runtime.native.view.setUint32(moved, count, true);
        return OK;
      });
  }

  /** @type {Record<string, (...values: any[]) => unknown>} */
  const imports = {
    open(_, at, size, mode, out, info, error) {
      const { native } = runtime;
      const path = native.text(at, size);
      const name = mode === REPLACE && path === "-" ? "the output stream" : path || "a temporary file";
      const status = keep(`${MODES[mode]} ${name}`, out, error, () => openFile(path, mode));
      if (status !== OK) return status;
      const { file } = entry(lastId);
      native.view.setBigUint64(info, BigInt(file.size ?? 0), true);
      native.view.setBigInt64(info + 8, BigInt(Math.round((file.modifiedMs ?? 0) * 1e6)), true);
      native.view.setInt32(info + 16, Number(file.size === undefined), true);
      native.view.setBigUint64(info + 24, BigInt(file.identity ?? 0), true);
      return OK;
    },
    read: transfer("read"),
    write: transfer("write"),
    commit: (_, id, error) => guard(entry(id).action, error, () => (entry(id).file.commit() ? OK : AGAIN)),
    prefetch: (_, id, offset, size) => entry(id).file.prefetch?.(Number(offset), size),
    close(_, id) {
      const { file } = entry(id);
      opened.delete(id);
      try {
        file.close();
      } catch {
        // The core has no use for a failure here, and what was to last has been committed.
      }
    },
    list(_, at, size, visit, context, error) {
      const { native } = runtime;
      const pattern = native.text(at, size);
      /** @type {(part: string, name: string) => boolean} */
      const matches = (part, name) => native.c.dt_wasm_glob_matches(...native.lend(part, name)) !== 0;
      return guard(`list ${pattern}`, error, () => {
        for (const path of platform.list(pattern, matches)) {
          const status = native.c.dt_wasm_visit(visit, context, ...native.lend(path));
          if (status !== OK) return status;
        }
        return OK;
      });
    },
    open_folder(_, at, size, out, error) {
      const path = runtime.native.text(at, size);
      return keep(`write ${path}`, out, error, () => platform.openFolder(path, runtime.wake, runtime.native));
    },
    open_in_folder: (_, id, at, size, out, error) =>
      keep(entry(id).action, out, error, () => entry(id).file.add(runtime.native.text(at, size))),
    commit_folder: (_, id, error) => guard(entry(id).action, error, () => (entry(id).file.commit() ? DONE : AGAIN)),
    make_folder(_, at, size, error) {
      const path = runtime.native.text(at, size);
      return guard(`make the folder ${path}`, error, () => {
        platform.makeFolder(path);
        return OK;
      });
    },
    remove: (_, at, size) =>
      guard("remove a file", runtime.native.error, () => platform.remove(runtime.native.text(at, size)) ?? OK),
  };
  return imports;
}
