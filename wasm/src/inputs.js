// What `read` accepts, as paths and as named files.
import { kindOf, misuse } from "./errors.js";
import { asBytes, blobFile, bytesFile, streamFile } from "./files.js";
import { isPlainObject } from "./options.js";

/** @import { Opener } from "./storage.js" */
/** @import { Platform } from "./runtime.js" */
/**
 * @typedef {string | URL | Blob | Response | ArrayBuffer | ArrayBufferView | ReadableStream
 *   | AsyncIterable<Uint8Array | string>} Input
 */
/** @typedef {{ name: string, open?: Opener }} NamedInput Without `open`, the name is a path. */

/** @type {WeakSet<object>} */
const spentStreams = new WeakSet();

/** @param {Response} response */
function bodyOf(response) {
  if (!response.ok) throw new Error(`the server answered ${response.status} ${response.statusText}`.trim());
  return response.body ?? [];
}

/**
 * @param {string} name
 * @param {object} source
 * @param {() => unknown} chunks
 * @returns {NamedInput}
 */
function readOnce(name, source, chunks) {
  const take = () => {
    if (spentStreams.has(source)) throw new Error("a stream can be read only once; use a Blob, or cache()");
    spentStreams.add(source);
    return chunks();
  };
  return { name, open: (wake) => streamFile(take, wake) };
}

/**
 * Leaves out the query, which may hold a secret and hides the file's ending.
 * @param {URL} url
 */
function nameOf(url) {
  return url.protocol.startsWith("http") ? url.origin + url.pathname : `<${url.protocol}>`;
}

/** @param {any} input What `read` does not take. */
function refusal(input) {
  const problem = `read takes a path, URL, File, Blob, Response, stream or bytes, not ${kindOf(input)}`;
  if (input instanceof Promise) return misuse(`${problem}; await it first`);
  if (input?.getFile) return misuse(`${problem}; pass await handle.getFile()`);
  return misuse(isPlainObject(input) ? `${problem}; for rows, use from()` : problem);
}

/**
 * @param {Input} input
 * @param {Platform} platform
 * @returns {NamedInput}
 */
export function nameInput(input, platform) {
  if (typeof input === "string" && input.includes("\n")) {
    throw misuse("read takes a string as a path or a URL; to read the text itself, pass new Blob([text])");
  }
  if (typeof input === "string" || input instanceof URL) {
    const place = platform.locate(input);
    if (typeof place === "string") return { name: place };
    /** @param {AbortSignal} signal */
    const download = async (signal) => bodyOf(await fetch(place, { signal }));
    return { name: nameOf(place), open: (wake) => streamFile(download, wake) };
  }
  if (input instanceof Blob) {
    return { name: /** @type {File} */ (input).name || "<blob>", open: (wake) => blobFile(input, wake) };
  }
  const bytes = asBytes(input);
  if (bytes) return { name: "<bytes>", open: () => bytesFile(bytes) };
  if (input instanceof ReadableStream || Symbol.asyncIterator in Object(input)) {
    return readOnce("<stream>", input, () => input);
  }
  if (!(input instanceof Response)) throw refusal(input);
  return readOnce(input.url ? nameOf(new URL(input.url)) : "<response>", input, () => bodyOf(input));
}
