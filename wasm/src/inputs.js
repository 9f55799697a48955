// What `read` accepts, as paths and as named files.
import { kindOf, misuse } from "./errors.js";
import { asBytes, blobFile, bytesFile, readSlice, streamFile } from "./files.js";
import { bodyOf, downloader, probeUrl } from "./http.js";
import { isPlainObject } from "./options.js";
import { PARQUET_START, startsAsParquet } from "./ranges.js";

/** @import { JobFiles, Opener, Probe } from "./storage.js" */
/** @import { Platform } from "./runtime.js" */
/**
 * @typedef {string | URL | Blob | Response | ArrayBuffer | ArrayBufferView | ReadableStream
 *   | AsyncIterable<Uint8Array | string>} Input
 */
/** @typedef {{ name: string, open?: Opener }} NamedInput Without `open`, the name is a path. */
/** @typedef {{ format?: string, isAlone: boolean }} Reading The option `format`, and whether `read` has one input. */

/** @type {WeakSet<object>} */
const spentStreams = new WeakSet();

/**
 * @param {Probe} probe
 * @returns {Opener}
 */
function probed(probe) {
  return (wake, files) => files.openProbed(probe, wake);
}

/**
 * Parquet is read where the core's hints say, and any other format ahead of its reader.
 * @param {Blob} blob
 * @param {JobFiles} files
 * @returns {Promise<Opener>}
 */
async function probeBlob(blob, files) {
  const head = await readSlice(blob, 0, PARQUET_START.length).catch(() => new Uint8Array());
  if (!startsAsParquet(head)) return (wake) => blobFile(blob, wake);
  return files.openByRanges(blob.size, head, async (start, end) => {
    const bytes = await readSlice(blob, start, end - start);
    if (bytes.length < end - start) throw new Error("it became shorter after it was chosen");
    return bytes;
  });
}

/**
 * Only Parquet is asked for by ranges, so that text takes one plain request.
 * @param {URL} url
 * @param {Reading} reading
 */
function urlOpener(url, { format = "auto", isAlone }) {
  const isParquet = /^auto$/i.test(format) ? /\.(parquet|parq|pq)$/i.test(url.pathname) : /^parquet$/i.test(format);
  return isParquet ? probed((files) => probeUrl(url, isAlone, files)) : downloader(url);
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
 * @param {Reading} reading
 * @returns {NamedInput}
 */
export function nameInput(input, platform, reading) {
  if (typeof input === "string" && input.includes("\n")) {
    throw misuse("read takes a string as a path or a URL; to read the text itself, pass new Blob([text])");
  }
  if (typeof input === "string" || input instanceof URL) {
    const place = platform.locate(input);
    if (typeof place === "string") return { name: place };
    return { name: nameOf(place), open: urlOpener(place, reading) };
  }
  if (input instanceof Blob) {
    return { name: /** @type {File} */ (input).name || "<blob>", open: probed((files) => probeBlob(input, files)) };
  }
  const bytes = asBytes(input);
  if (bytes) return { name: "<bytes>", open: () => bytesFile(bytes) };
  if (input instanceof ReadableStream || Symbol.asyncIterator in Object(input)) {
    return readOnce("<stream>", input, () => input);
  }
  if (!(input instanceof Response)) throw refusal(input);
  return readOnce(input.url ? nameOf(new URL(input.url)) : "<response>", input, () => bodyOf(input));
}
