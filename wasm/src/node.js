// Dovetail in Node, where strings are paths and the engine spills to a temporary file.
import { mkdirSync, unlinkSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { openEngine } from "./engine.js";
import { list, openScratch, openToRead } from "./node-files.js";
import { openFolder, openToReplace } from "./node-outputs.js";

export { DovetailError } from "./errors.js";

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;

/** @type {import("./runtime.js").Platform} */
const platform = {
  compile() {
    compiled ??= readFile(new URL("./dovetail.wasm", import.meta.url)).then((bytes) => WebAssembly.compile(bytes));
    return compiled;
  },
  defer: (callback) => void setImmediate(callback),
  spillStorage: "file",
  locate(place) {
    if (typeof place === "string" && !/^(https?|file):\/\//.test(place)) return place;
    const url = new URL(place);
    return url.protocol === "file:" ? fileURLToPath(url.href) : url;
  },
  openToRead,
  openToReplace,
  openFolder,
  openScratch,
  list,
  makeFolder: (path) => void mkdirSync(path, { recursive: true }),
  remove: (path) => void unlinkSync(path),
};

export const Dovetail = {
  /** Starts an engine, with a WebAssembly memory of its own. @param {import("./engine.js").OpenOptions} [options] */
  open: (options) => openEngine(platform, options),
};
