import { once } from "node:events";
import { createServer } from "node:http";

/**
 * Serves `bytes` at every path, by ranges, and counts what it serves.
 * `meddle(answer, request, response)` may change an answer's status, headers and body, or return true to take it over.
 */
export async function serveRanges(t, bytes, meddle) {
  const served = { bytes: 0, requests: 0 };
  const server = createServer((request, response) => {
    const headers = { ETag: '"1"', "Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "*" };
    const answer = { status: 200, headers, body: bytes };
    const range = request.headers.range?.match(/^bytes=(\d+)-(\d+)$/);
    if (range) {
      const [start, end] = [Number(range[1]), Math.min(Number(range[2]) + 1, bytes.length)];
      headers["Content-Range"] = `bytes ${start}-${end - 1}/${bytes.length}`;
      Object.assign(answer, { status: 206, start, body: bytes.subarray(start, end) });
    }
    served.requests++;
    if (meddle?.(answer, request, response) === true) return;
    served.bytes += answer.body.length;
    response.writeHead(answer.status, answer.headers).end(answer.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(served, { url: `http://127.0.0.1:${server.address().port}/table.parquet` });
}

export const ROWS = 200000;
export const COLUMN_BYTES = 8 * ROWS;
export const TOTAL = [{ total: (ROWS * (ROWS - 1)) / 4 }];

/** Eight columns of COLUMN_BYTES each, in four row groups. TOTAL is the sum of `c3`. */
export async function wideFile(dt) {
  const columns = Array.from({ length: 8 }, (_, i) => `cast(id as float64) * ${i + 1} / 8 as c${i}`);
  const options = { format: "parquet", compression: "none", rowGroupRows: ROWS / 4 };
  return Buffer.from(
    await (
      await dt
        .range(ROWS)
        .select(...columns)
        .blob(options)
    ).arrayBuffer(),
  );
}
