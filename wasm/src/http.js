// Files on a server. Requests have no header but a plain `Range`, which needs no CORS preflight, so a change of the file
// is found by comparing each response with the first.
import { iterate, streamFile } from "./files.js";
import { SMALLEST_REQUEST, startsAsParquet } from "./ranges.js";

/** @import { JobFiles, Opener } from "./storage.js" */

const PARTIAL_CONTENT = 206;
const RANGE_NOT_SATISFIABLE = 416;

/** @param {Response} response */
function refusal(response) {
  return new Error(`the server answered ${response.status} ${response.statusText}`.trim());
}

/** @param {Response} response */
export function bodyOf(response) {
  if (!response.ok) throw refusal(response);
  return response.body ?? [];
}

/** @param {Response} response */
function discard(response) {
  response.body?.cancel().catch(() => {});
}

/**
 * @param {URL} url
 * @returns {Opener}
 */
export function downloader(url) {
  return (wake) => streamFile(async (signal) => bodyOf(await fetch(url, { signal })), wake);
}

/**
 * A browser's cache could give ranges of an older file, and has requests for one URL wait for each other.
 * @param {URL} url
 * @param {number} start
 * @param {number} end
 * @param {AbortSignal} signal
 */
function askForRange(url, start, end, signal) {
  return fetch(url, { headers: { Range: `bytes=${start}-${end - 1}` }, cache: "no-store", signal });
}

/**
 * @param {Response} response
 * @returns {{ start: number, end: number, size: number, version: string } | undefined} Nothing unless it is a range of
 *   the file's own bytes, and says which.
 */
function rangeOf({ status, headers }) {
  const numbers = headers.get("Content-Range")?.match(/^bytes (\d+)-(\d+)\/(\d+)$/i);
  const isEncoded = (headers.get("Content-Encoding") ?? "identity") !== "identity";
  if (status !== PARTIAL_CONTENT || !numbers || isEncoded) return undefined;
  const [start, last, size] = numbers.slice(1).map(Number);
  return { start, end: last + 1, size, version: [size, headers.get("ETag"), headers.get("Last-Modified")].join("\n") };
}

/**
 * @param {Response} response
 * @param {Uint8Array} into Is as long as the body must be.
 */
async function readBody(response, into) {
  const chunks = iterate(bodyOf(response));
  let count = 0;
  /** @type {unknown} */
  let cause;
  try {
    for (let next = await chunks.next(); !next.done; next = await chunks.next()) {
      const chunk = /** @type {Uint8Array} */ (next.value);
      count += chunk.length;
      if (count > into.length) break;
      into.set(chunk, count - chunk.length);
    }
  } catch (thrown) {
    cause = thrown;
  }
  if (count === into.length) return;
  await Promise.allSettled([chunks.return?.()]);
  throw new Error(`the server sent ${count} bytes for a range of ${into.length}; run the job again`, { cause });
}

/**
 * A server may answer with only the start of a range, and is then asked for the rest.
 * @param {URL} url
 * @param {string} version
 * @param {number} start
 * @param {number} end
 * @param {AbortSignal} signal
 */
async function fetchRange(url, version, start, end, signal) {
  const bytes = new Uint8Array(end - start);
  for (let offset = start; offset < end; ) {
    const response = await askForRange(url, offset, end, signal);
    const range = rangeOf(response);
    if (range ? range.version !== version : response.status === RANGE_NOT_SATISFIABLE)
      throw new Error("it changed on the server while the job read it; run the job again");
    if (!response.ok) throw refusal(response);
    if (range?.start !== offset || range.end <= offset || range.end > end)
      throw new Error("the server did not send the range that was asked for; to read it whole, pass await fetch(url)");
    await readBody(response, bytes.subarray(offset - start, range.end - start));
    offset = range.end;
  }
  return bytes;
}

/**
 * Asks for the first bytes of a Parquet file, to learn whether the rest can be read by ranges. If not, it is a stream.
 * @param {URL} url
 * @param {boolean} isAlone Of a list, every file is opened before any is read, and responses that were kept waiting
 *   would use up a browser's few connections.
 * @param {JobFiles} files
 * @returns {Promise<Opener>}
 */
export async function probeUrl(url, isAlone, files) {
  try {
    const response = await files.abortable((signal) => askForRange(url, 0, SMALLEST_REQUEST, signal), true);
    if (response.status === 200 && isAlone) return wholeResponse(url, response);
    const range = rangeOf(response);
    if (range?.start !== 0 || range.end > SMALLEST_REQUEST) {
      discard(response);
      return downloader(url);
    }
    const head = new Uint8Array(range.end);
    await readBody(response, head);
    if (!startsAsParquet(head)) return downloader(url);
    return files.openByRanges(range.size, head, (start, end) =>
      files.abortable((signal) => fetchRange(url, range.version, start, end, signal)),
    );
  } catch {
    return downloader(url); // Only the range may have been refused. Any other failure comes again, and is reported.
  }
}

/**
 * @param {URL} url
 * @param {Response} response Serves the first reading.
 * @returns {Opener}
 */
function wholeResponse(url, response) {
  return (wake, files) => (response.bodyUsed ? downloader(url)(wake, files) : streamFile(() => bodyOf(response), wake));
}
