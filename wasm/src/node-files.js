// Node's inputs and scratch files. Regular files are read and written synchronously, a small slice at a time, which
// is faster than a trip through the thread pool. Pipes, which may take any time, are waited for.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { addAbortSignal } from "node:stream";
import { streamFile } from "./files.js";

/** @import { OpenFile } from "./storage.js" */

/** @param {string} path */
export function statIfAny(path) {
  return fs.statSync(path, { throwIfNoEntry: false });
}

/**
 * @param {number} descriptor
 * @returns {OpenFile}
 */
export function plainFile(descriptor) {
  return {
    size: 0,
    read: (offset, into) => fs.readSync(descriptor, into, 0, into.length, offset),
    write: (offset, bytes) => fs.writeSync(descriptor, bytes, 0, bytes.length, offset),
    close: () => fs.closeSync(descriptor),
  };
}

/**
 * @param {string} path
 * @param {() => void} wake
 * @returns {OpenFile}
 */
export function openToRead(path, wake) {
  if (path === "-") return streamFile((signal) => addAbortSignal(signal, process.stdin), wake);
  const stats = fs.statSync(path);
  if (stats.isDirectory()) throw new Error("it is a folder, and holds no data files");
  if (!stats.isFile()) return streamFile((signal) => fs.createReadStream(path, { signal }), wake);
  return { ...plainFile(fs.openSync(path, "r")), size: stats.size, modifiedMs: stats.mtimeMs, identity: stats.ino };
}

/**
 * It is unlinked at once, so even a killed process leaves nothing.
 * @param {string} folder
 * @returns {OpenFile}
 */
export function openScratch(folder) {
  const path = join(folder || tmpdir(), `.dovetail-${randomUUID()}.tmp`);
  const file = plainFile(fs.openSync(path, "wx+", 0o600));
  fs.unlinkSync(path);
  return file;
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
