import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { COLUMN_BYTES, ROWS, serveRanges, TOTAL, wideFile } from "./range-server.mjs";
import { Dovetail, newFolder, ROOT } from "./support.mjs";

const dt = await Dovetail.open({ memory: "8MB", log: "off" });
const wide = await wideFile(dt);
const totalOf = (input, options) => dt.read(input, options).agg("sum(c3) as total").collect();
const sample = (name) => join(ROOT, "tests/samples", name);
const LITTLE = 64 << 10;

test("of a URL, a count fetches the footer, a sum its column, and a filter its row group", async (t) => {
  const server = await serveRanges(t, wide);
  async function check(run, expected, most) {
    server.bytes = 0;
    assert.deepEqual(await run(), expected);
    assert.ok(server.bytes < most, `${server.bytes} bytes were served`);
  }
  await check(() => dt.read(server.url).count(), ROWS, LITTLE);
  await check(() => totalOf(new URL(`${server.url}?key=1`)), TOTAL, COLUMN_BYTES + 2 * LITTLE);
  await check(() => totalOf(`${server.url}/latest`, { format: "parquet" }), TOTAL, COLUMN_BYTES + 2 * LITTLE);
  await check(() => dt.read(server.url).filter("c7 < 10").count(), 10, COLUMN_BYTES / 4 + 2 * LITTLE);
});

test("neighbouring columns and small row groups share requests, and no byte is fetched twice", async (t) => {
  const rows = dt.range(100000).with("hash(id) as a", "hash(-id) as b");
  const bytes = Buffer.from(await (await rows.blob({ format: "parquet", rowGroupRows: 500 })).arrayBuffer());
  const server = await serveRanges(t, bytes);
  assert.deepEqual(await dt.read(server.url).collect(), await rows.collect());
  assert.ok(server.requests < 30 && server.bytes <= bytes.length, JSON.stringify(server));
});

test("of a Blob, a sum reads its column", async () => {
  let read = 0;
  class Counted extends Blob {
    slice(start, end) {
      read += end - start;
      return super.slice(start, end);
    }
  }
  assert.deepEqual(await totalOf(new Counted([wide])), TOTAL);
  assert.ok(read < COLUMN_BYTES + 2 * LITTLE, `${read} bytes were read`);
});

const zipped = gzipSync(wide, { level: 1 });
for (const [name, meddle] of Object.entries({
  "ignores ranges": (answer) => Object.assign(answer, { status: 200, headers: {}, body: wide }),
  "refuses ranges": (answer) => answer.status === 206 && Object.assign(answer, { status: 501, body: "" }),
  "does not say which range it sent": (answer) => void delete answer.headers["Content-Range"],
  "compresses in transit": (answer) => {
    answer.headers["Content-Encoding"] = "gzip";
    answer.body = answer.status === 206 ? zipped.subarray(0, answer.body.length) : zipped;
  },
  "sends at most 100,000 bytes at a time": (answer) => {
    answer.body = answer.body.subarray(0, 100000);
    answer.headers["Content-Range"] = `bytes ${answer.start}-${answer.start + answer.body.length - 1}/${wide.length}`;
  },
})) {
  test(`a server that ${name} gives the same rows`, async (t) => {
    const { url } = await serveRanges(t, wide, meddle);
    assert.deepEqual(await totalOf(url), TOTAL);
    assert.equal(await dt.read([url, url]).count(), 2 * ROWS);
  });
}

test("a Response and a stream give the same rows", async () => {
  for (const input of [new Response(wide), new Blob([wide]).stream()]) assert.deepEqual(await totalOf(input), TOTAL);
});

const inTheMiddle = (answer) => answer.start > wide.length / 2 && answer.start < (wide.length * 3) / 4;
const resized = ({ headers }) => (headers["Content-Range"] += "0");
for (const [name, meddle, message] of [
  ["another ETag", (answer) => (answer.headers.ETag = '"2"'), /changed on the server/],
  ["another time", ({ headers }) => (headers["Last-Modified"] = new Date(0).toUTCString()), /changed on the server/],
  ["another length", resized, /changed on the server/],
  ["a range beyond the end", (answer) => (answer.status = 416), /changed on the server/],
  ["a failure", (answer) => (answer.status = 503), /answered 503/],
  ["a short body", (answer) => (answer.body = answer.body.subarray(1)), /sent \d+ bytes for a range of \d+/],
  ["a long body", (answer) => (answer.body = wide), /sent \d+ bytes for a range of \d+/],
  ["the whole file", (answer) => Object.assign(answer, { status: 200, body: wide }), /did not send the range/],
]) {
  test(`a later response with ${name} is an error`, async (t) => {
    const { url } = await serveRanges(t, wide, (answer) => inTheMiddle(answer) && meddle(answer));
    await assert.rejects(totalOf(url), { code: "io_error", message });
  });
}

test("a task whose request failed is retried, and asks again", async (t) => {
  let tries = 0;
  const { url } = await serveRanges(t, wide, (answer) => {
    if (inTheMiddle(answer) && ++tries === 1) answer.status = 503;
  });
  assert.deepEqual(await totalOf(url), TOTAL);
  assert.equal(tries, 2);
});

test("a missing file is named without the query", async (t) => {
  const { url } = await serveRanges(t, wide, (answer) => Object.assign(answer, { status: 404, body: "" }));
  await assert.rejects(totalOf(`${url}?key=secret`), { code: "io_error", message: /table.parquet: .* 404/ });
});

test("aborting a job aborts its requests, the first one too", async (t) => {
  for (const isHeld of [() => true, inTheMiddle]) {
    const stopping = new AbortController();
    let closed;
    const { url } = await serveRanges(t, wide, (answer, _, response) => {
      if (!isHeld(answer)) return false;
      closed = once(response, "close");
      stopping.abort();
      return true;
    });
    await assert.rejects(dt.read(url).agg("sum(c3)").collect({ signal: stopping.signal }), { name: "AbortError" });
    await closed;
  }
});

test("text takes one request, with no range", async (t) => {
  const server = await serveRanges(t, Buffer.from("a\n1\n"), (_, request) => assert.ok(!request.headers.range));
  assert.deepEqual(await dt.read(`${server.url}.csv`).collect(), [{ a: 1 }]);
  assert.equal(server.requests, 1);
});

test("pyarrow's rows are written to a path, a folder, a stream and a Blob", async () => {
  const rows = dt.read(sample("delta.parquet"));
  const expected = await rows.collect();
  const nest = { tags: [3, 3, 3], day: "1970-01-04" };
  assert.deepEqual(expected[3], { id: 3, real: 0.75, word: "the word number 21", flag: true, money: -0.47, nest });
  const [path, folder] = ["a.parquet", "parts"].map((name) => join(newFolder(), name));
  await rows.write(path);
  await rows.write(folder, { format: "parquet", partitionBy: "flag" });
  assert.equal(fs.readFileSync(path, "latin1").slice(-4), "PAR1");
  const stream = rows.stream({ format: "parquet", compression: "gzip" });
  for (const input of [path, folder, stream, await rows.blob({ format: "parquet" })])
    assert.deepEqual(await dt.read(input).sort("id").collect(), expected);
});

test("zstd is read but not written, and Brotli is refused", async () => {
  const ids = (name) => dt.read(sample(name)).select("id").collect();
  assert.deepEqual(await ids("zstd-small.parquet"), await ids("plain-small.parquet"));
  await assert.rejects(ids("brotli-small.parquet"), /WebAssembly cannot read Brotli/);
  await assert.rejects(dt.range(1).blob({ format: "parquet", compression: "zstd" }), /WebAssembly cannot write zstd/);
  await assert.rejects(dt.range(1).write(join(newFolder(), "a.csv.zst")), /WebAssembly cannot write zstd/);
});
