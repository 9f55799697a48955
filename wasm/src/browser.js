// Dovetail's platform in a page or a worker, where strings are URLs and there are no paths.
import { spillToOpfs } from "./spill.js";
import { removeLeftovers } from "./spill-folder.js";

/** @import { Platform } from "./runtime.js" */

/** Vite's development server copies the package's scripts to a folder of its own, and leaves the other files behind. */
const viteRoot = import.meta.url.match(/^(.*\/node_modules\/)\.vite\/deps\//)?.[1];
const leftBehind = viteRoot && `${viteRoot}dovetail-engine/src/`;

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;
/** @type {Platform["defer"] | undefined} */
let defer;

async function download() {
  const url = leftBehind ? `${leftBehind}dovetail.wasm` : new URL("./dovetail.wasm", import.meta.url);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot load ${url}: the server answered ${response.status}; see the option wasm`);
  const canStream = response.headers.get("Content-Type") === "application/wasm";
  return canStream ? WebAssembly.compileStreaming(response) : WebAssembly.compile(await response.arrayBuffer());
}

function compile() {
  compiled ??= download().catch((error) => {
    compiled = undefined;
    throw error;
  });
  return compiled;
}

function startWorker() {
  if (leftBehind) return new Worker(`${leftBehind}spill-worker.js`, { type: "module" });
  return new Worker(new URL("./spill-worker.js", import.meta.url), { type: "module" });
}

/** A background tab delays its timers by a second or more, but not its messages. */
function deferByMessage() {
  const { port1, port2 } = new MessageChannel();
  /** @type {(() => void)[]} */
  const callbacks = [];
  port1.onmessage = () => callbacks.shift()?.();
  /** @param {() => void} callback */
  return (callback) => {
    callbacks.push(callback);
    port2.postMessage(null);
  };
}

/** @returns {never} */
function refusePath() {
  throw new Error("a browser has no paths; use a File, a URL, a file handle or a stream");
}

/** @returns {never} */
function refuseToSpill() {
  throw new Error(
    "the job needs more than its `memory`, and this page has no storage to spill to; " +
      "raise `memory`, or serve the page over HTTPS and let it store data",
  );
}

/** @returns {Promise<Platform>} */
export async function browserPlatform() {
  const hasStorage = await removeLeftovers().then(
    () => true,
    () => false,
  );
  defer ??= deferByMessage();
  return {
    compile,
    defer,
    spillStorage: hasStorage ? "opfs" : "none",
    locate: (place) => new URL(place, globalThis.document?.baseURI ?? location.href),
    openToRead: refusePath,
    openToReplace: refusePath,
    openFolder: refusePath,
    openScratch: hasStorage ? (_, wake) => spillToOpfs(startWorker, wake) : refuseToSpill,
    list: refusePath,
    makeFolder: refusePath,
    remove: refusePath,
  };
}
