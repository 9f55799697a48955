// The imports behind the core's dt_storage. They never block: a file that is not ready says so, and wakes the jobs
// later. They never throw either, since an exception would unwind through the core.
import { messageOf } from "./errors.js";
import { AGAIN, DONE, IO_ERROR, OK } from "./native.js";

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
/** @typedef {(wake: () => void) => OpenFile} Opener */

const MODES = ["read", "write", "spill to"];
const READ = 0;
const REPLACE = 1;

/** The files of the job that is being stepped, and what went wrong with them. */
export class JobFiles {
  /** @type {Map<string, Opener>} Inputs that are not paths, by the name that the core knows them by. */
  inputs = new Map();
  /** @type {Map<string, Opener>} The same for an output. A checkpoint's files are written beside it. */
  outputs = new Map();
  /** @type {unknown} */
  lastFailure;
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
   * @param {() => OpenFile} open
   */
  function keep(action, out, error, open) {
    return guard(action, error, () => {
      const file = open();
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
    if (mode === READ) return files.inputs.get(path)?.(wake) ?? platform.openToRead(path, wake);
    if (mode === REPLACE) return files.outputs.get(path)?.(wake) ?? platform.openToReplace(path, wake, native);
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
