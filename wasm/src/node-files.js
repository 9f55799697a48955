// Node's file system for the core. Regular files are read and written synchronously, a small slice at a time, which
// is faster than a trip through the thread pool. Pipes and syncs, which may take any time, are waited for.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { addAbortSignal } from "node:stream";
import { promisify } from "node:util";
import { Background, streamFile, writerFile } from "./files.js";

/** @import { OpenFile } from "./storage.js" */

const FOLDER_MARKER = ".dovetail";

/** @param {string} folder */
function hiddenPathIn(folder) {
  return join(folder, `.dovetail-${randomUUID()}.tmp`);
}

/** @param {string} path */
function statIfAny(path) {
  return fs.statSync(path, { throwIfNoEntry: false });
}

/**
 * @param {number} descriptor
 * @returns {OpenFile}
 */
function plainFile(descriptor) {
  return {
    size: 0,
    read: (offset, into) => fs.readSync(descriptor, into, 0, into.length, offset),
    write: (offset, bytes) => fs.writeSync(descriptor, bytes, 0, bytes.length, offset),
    close: () => fs.closeSync(descriptor),
  };
}

/**
 * A new file, whose commit makes it durable and then calls `publish`.
 * @param {string} path
 * @param {() => void} wake
 * @param {() => void} publish
 * @returns {OpenFile}
 */
function newFile(path, wake, publish) {
  const descriptor = fs.openSync(path, "wx");
  const background = new Background(wake);
  /** @type {Promise<void> | undefined} */
  let syncing;
  return {
    ...plainFile(descriptor),
    commit() {
      syncing ??= background.run(() => promisify(fs.fsync)(descriptor));
      background.check();
      if (background.load > 0) return undefined;
      publish();
      return true;
    },
    close: () =>
      syncing && background.load > 0 ? syncing.then(() => fs.close(descriptor, () => {})) : fs.closeSync(descriptor),
  };
}

/**
 * @param {NodeJS.WritableStream} stream
 * @param {() => void} wake
 */
function pipeFile(stream, wake) {
  const ignore = () => {}; // A failure also reaches the callback of its write.
  stream.on("error", ignore);
  const sink = new WritableStream({
    write: (bytes) => new Promise((done, fail) => stream.write(bytes, (error) => (error ? fail(error) : done()))),
  });
  const close = () => void (stream === process.stdout ? stream.off("error", ignore) : stream.end());
  return { ...writerFile(() => sink.getWriter(), wake, false), close };
}

/**
 * @param {string} path
 * @param {() => void} wake
 * @returns {OpenFile}
 */
export function openToRead(path, wake) {
  if (path === "-") return streamFile((signal) => addAbortSignal(signal, process.stdin), wake);
  const stats = fs.statSync(path);
  if (stats.isDirectory()) throw new Error("it is a folder; name its files with a glob, such as folder/*.csv");
  if (!stats.isFile()) return streamFile((signal) => fs.createReadStream(path, { signal }), wake);
  return { ...plainFile(fs.openSync(path, "r")), size: stats.size, modifiedMs: stats.mtimeMs, identity: stats.ino };
}

/**
 * @param {string} path
 * @param {() => void} wake
 * @returns {OpenFile}
 */
export function openToReplace(path, wake) {
  if (path === "-" || path === "/dev/stdout") return pipeFile(process.stdout, wake);
  const old = statIfAny(path);
  if (old?.isDirectory()) throw new Error("it is a folder; name a file");
  if (old && !old.isFile()) return pipeFile(fs.createWriteStream(path), wake);
  if (old) fs.accessSync(path, fs.constants.W_OK);
  const target = old ? fs.realpathSync(path) : resolve(path);
  const draft = hiddenPathIn(dirname(target));
  const file = newFile(draft, wake, () => fs.renameSync(draft, target));
  const close = () => {
    file.close();
    fs.rmSync(draft, { force: true });
  };
  if (old) fs.chmodSync(draft, old.mode);
  return { ...file, close };
}

/**
 * It is unlinked at once, so even a killed process leaves nothing.
 * @param {string} folder
 * @returns {OpenFile}
 */
export function openScratch(folder) {
  const path = hiddenPathIn(folder || tmpdir());
  const file = plainFile(fs.openSync(path, "wx+", 0o600));
  fs.unlinkSync(path);
  return file;
}

/**
 * @param {string} folder
 * @returns {boolean} Whether it has nothing but what a partitioned write makes.
 */
function holdsOnlyParts(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).every((entry) => {
    if (entry.isDirectory()) return entry.name.includes("=") && holdsOnlyParts(join(folder, entry.name));
    return entry.isFile() && (entry.name.startsWith("part-0.") || entry.name === FOLDER_MARKER);
  });
}

/** @param {string} path */
function checkReplaceable(path) {
  const old = statIfAny(path);
  if (!old || (old.isDirectory() && fs.readdirSync(path).length === 0)) return;
  if (old.isDirectory() && statIfAny(join(path, FOLDER_MARKER)) && holdsOnlyParts(path)) return;
  throw new Error("it holds files that Dovetail did not write; remove it, or name another folder");
}

/**
 * A folder that is built under a hidden name, and then takes the path's place.
 * @param {string} path
 * @param {() => void} wake
 * @returns {OpenFile}
 */
export function openFolder(path, wake) {
  checkReplaceable(path);
  const target = statIfAny(path) ? fs.realpathSync(path) : resolve(path);
  const draft = hiddenPathIn(dirname(target));
  const retired = hiddenPathIn(dirname(target));
  fs.mkdirSync(draft);
  fs.writeFileSync(join(draft, FOLDER_MARKER), "");
  return {
    add(name) {
      fs.mkdirSync(dirname(join(draft, name)), { recursive: true });
      return newFile(join(draft, name), wake, () => {});
    },
    commit() {
      checkReplaceable(target);
      if (statIfAny(target)) fs.renameSync(target, retired);
      fs.renameSync(draft, target);
      fs.rmSync(retired, { recursive: true, force: true });
      return true;
    },
    close: () => fs.rmSync(draft, { recursive: true, force: true }),
  };
}

/** @param {string} folder */
function entriesOf(folder) {
  return statIfAny(folder || ".")?.isDirectory() ? fs.readdirSync(folder || ".", { withFileTypes: true }) : [];
}

/**
 * @param {string} prefix A path that is empty or ends with a slash.
 * @param {string[]} parts
 * @param {(part: string, name: string) => boolean} matches
 * @returns {Generator<string>}
 */
function* walk(prefix, [part, ...rest], matches) {
  if (part === "**") {
    yield* walk(prefix, rest.length > 0 ? rest : ["*"], matches);
    for (const entry of entriesOf(prefix)) {
      if (entry.isDirectory() && matches("*", entry.name))
        yield* walk(`${prefix}${entry.name}/`, [part, ...rest], matches);
    }
    return;
  }
  const names = /[*?[]/.test(part)
    ? entriesOf(prefix)
        .map((entry) => entry.name)
        .filter((name) => matches(part, name))
    : [part];
  for (const name of names) {
    const isFolder = statIfAny(prefix + name || "/")?.isDirectory();
    if (rest.length === 0 && isFolder === false) yield prefix + name;
    if (rest.length > 0 && isFolder) yield* walk(`${prefix}${name}/`, rest, matches);
  }
}

/**
 * @param {string} pattern
 * @param {(part: string, name: string) => boolean} matches
 */
export function list(pattern, matches) {
  return new Set(walk("", pattern.split("/"), matches));
}
