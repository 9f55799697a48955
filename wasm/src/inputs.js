// What `read` accepts, as paths and as named files.
import { expect } from "./errors.js";
import { asBytes, blobFile, bytesFile, streamFile } from "./files.js";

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

/**
 * @param {Input} input
 * @param {Platform} platform
 * @returns {NamedInput}
 */
export function nameInput(input, platform) {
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
  expect(input instanceof Response, "read", "a path, URL, File, Blob, Response, stream or bytes", input);
  return readOnce(input.url ? nameOf(new URL(input.url)) : "<response>", input, () => bodyOf(input));
}
