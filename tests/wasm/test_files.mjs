import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { gunzipSync, gzipSync } from "node:zlib";
import { Native } from "../../zig-out/wasm/src/native.js";
import { Dovetail, delay, fileWith, mainJob, newFolder, TOTALS, TRIPS } from "./support.mjs";

const dt = await Dovetail.open({ memory: "16MB" });
const bytes = new TextEncoder().encode(TRIPS);

async function* byteByByte() {
  for (const byte of gzipSync(TRIPS)) yield Uint8Array.of(byte);
}

for (const [name, input] of Object.entries({
  "a File": () => new File([TRIPS], "trips[1].csv"),
  "a gzipped Blob": () => new Blob([gzipSync(TRIPS)]),
  "a file URL": () => pathToFileURL(fileWith("trips.csv", TRIPS)),
  "a Uint8Array": () => bytes,
  "an ArrayBuffer": () => bytes.buffer,
  "a Response": () => new Response(TRIPS),
  "a ReadableStream": () => new Blob([TRIPS]).stream(),
  "a Node stream": () => fs.createReadStream(fileWith("trips.csv", TRIPS)),
  "an async iterable": byteByByte,
  "two Files of one name": () =>
    ["Oslo,15\n", "Lima,3\nPune,20\n"].map((rows) => new File([`city,fare\n${rows}`], "a")),
})) {
  test(`read takes ${name}`, async () => assert.deepEqual(await mainJob(dt.read(input())).collect(), TOTALS));
}

test("a surrogate pair may be split between string chunks", async () => {
  const lines = async (...chunks) => {
    const rows = await dt.lines(Readable.from(chunks)).collect();
    return rows.map(({ line }) => line);
  };
  assert.deepEqual(await lines(..."a😀\n😀😀".split("")), ["a😀", "😀😀"]);
  assert.deepEqual(await lines("a\ud83d", "", "\ude00\ud83d", Uint8Array.of(98), "\ud83d"), ["a😀\ufffdb\ufffd"]);
});

test("no TextDecoder is given the 2 GiB in all at which Safari's throws", (t) => {
  const totals = new Map();
  t.mock.method(TextDecoder.prototype, "decode", function (given) {
    totals.set(this, (totals.get(this) ?? 0) + given.length);
  });
  const memory = new WebAssembly.Memory({ initial: 1024 });
  const native = new Native({ exports: { memory, _initialize() {}, malloc: () => 8 } });
  for (let round = 0; round < 80; round++) native.text(0, 2 ** 26);
  assert.equal(
    [...totals.values()].reduce((sum, total) => sum + total),
    5 * 2 ** 30,
  );
  assert.ok(Math.max(...totals.values()) < 2 ** 31);
});

test("a Blob of many chunks is read whole", async () => {
  const blob = new Blob(["n\n", Array.from({ length: 700000 }, (_, n) => n).join("\n")]);
  assert.deepEqual(await dt.read(blob).agg("sum(n) as n").collect(), [{ n: (700000 * 699999) / 2 }]);
});

test("a URL is fetched by each job, and a refusal is named without the query", async (t) => {
  const server = createServer((request, response) => response.writeHead(request.url === "/a" ? 200 : 404).end(TRIPS));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  const job = mainJob(dt.read(`${origin}/a`));
  assert.deepEqual([await job.collect(), await job.collect()], [TOTALS, TOTALS]);
  await assert.rejects(dt.read(`${origin}/b?key=secret`).count(), { code: "io_error", message: /\/b: .* 404/ });
});

test("globs match at any depth", async () => {
  const folder = newFolder();
  fs.mkdirSync(join(folder, "x/y"), { recursive: true });
  for (const name of ["a.csv", "x/b.csv", "x/y/c.csv", "x/.d.csv", "x/e.txt"])
    fs.writeFileSync(join(folder, name), TRIPS);
  assert.equal(await dt.read(`${folder}/**/*.csv`).count(), 12);
  assert.equal(await dt.lines(`${folder}/?/*.csv`).count(), 5);
  await assert.rejects(dt.read(`${folder}/*.tsv`).count(), { message: /no file matches/ });
});

test("what is nearly an input is refused with its cure", () => {
  assert.throws(() => dt.read(TRIPS), /pass new Blob\(\[text\]\)/);
  assert.throws(() => dt.read(Promise.resolve(bytes)), /not a Promise; await it first/);
  assert.throws(() => dt.read({ getFile() {} }), /pass await handle.getFile\(\)/);
  assert.throws(() => dt.read(TOTALS), /for rows, use from\(\)/);
  assert.throws(() => dt.read([]), /a list with no files/);
});

test("a failure to read carries its cause", async () => {
  await assert.rejects(dt.read(join(newFolder(), "none.csv")).count(), (error) => error.cause.code === "ENOENT");
  const cause = new Error("cable cut");
  const broken = new ReadableStream({ pull: (controller) => controller.error(cause) });
  await assert.rejects(dt.read(broken).count(), { code: "io_error", cause });
  await assert.rejects(dt.read(broken).count(), { message: /only once/ });
});

test("an endless stream is read only as far as needed, and then cancelled", async () => {
  const cancelled = new Promise((cancel) => {
    const endless = new ReadableStream({ pull: (controller) => controller.enqueue("line\n".repeat(9999)), cancel });
    dt.lines(endless)
      .limit(3)
      .count()
      .then((count) => assert.equal(count, 3));
  });
  await cancelled;
});

test("a path holds its old content or all of the new", async () => {
  const path = fileWith("out.csv.gz", "old");
  await assert.rejects(dt.range(1e6).select("id * 10000000000000 as n").write(path), { code: "overflow" });
  assert.equal(fs.readFileSync(path, "utf8"), "old");
  assert.equal((await dt.range(2).write(path)).state, "done");
  assert.equal(gunzipSync(fs.readFileSync(path)).toString(), "id\n0\n1\n");
  assert.deepEqual(fs.readdirSync(join(path, "..")), ["out.csv.gz"]);
});

test("partitionBy replaces only a folder that it wrote", async () => {
  const folder = join(newFolder(), "out");
  await dt.read(bytes).write(folder, { partitionBy: "fare" });
  await dt.read(bytes).write(folder, { partitionBy: "city" });
  assert.deepEqual(fs.readdirSync(folder).sort(), [".dovetail", "city=Lima", "city=Oslo", "city=Pune"]);
  assert.deepEqual(await mainJob(dt.read(`${folder}/*/*.csv`)).collect(), TOTALS);
  fs.writeFileSync(join(folder, "notes.txt"), "mine");
  await assert.rejects(dt.read(bytes).write(folder, { partitionBy: "city" }), { message: /did not write/ });
  assert.deepEqual(fs.readdirSync(join(folder, "..")), ["out"]);
});

test("stream gives a file's bytes, or the job's error", async () => {
  assert.equal(await new Response(dt.range(2).stream({ format: "jsonl" })).text(), '{"id":0}\n{"id":1}\n');
  await assert.rejects(dt.range(2).select("nope").stream().getReader().read(), { code: "bad_expression" });
});

test("blob gives them whole, and only those of the last attempt", async () => {
  assert.equal(await (await dt.range(2).blob({ format: "jsonl" })).text(), '{"id":0}\n{"id":1}\n');
  const widened = await dt.read(new Blob([`n\n${"1\n".repeat(500000)}0.5\n`])).blob();
  assert.ok((await widened.text()) === `n\n${"1.0\n".repeat(500000)}0.5\n`);
  await assert.rejects(dt.range(2).select("nope").blob(), { code: "bad_expression" });
});

test("a checkpoint that one engine left is used by the next", async () => {
  const checkpoint = join(newFolder(), "checkpoint");
  const trips = fileWith("trips.csv", TRIPS);
  const totalsOf = (engine) => engine.read(trips).groupBy("city").agg("sum(fare) as total");
  const full = new WritableStream({ write: () => Promise.reject(new Error("full")) });
  await assert.rejects(totalsOf(await Dovetail.open()).write(full, { checkpoint }), /full/);
  const { stages } = await totalsOf(await Dovetail.open()).write(new WritableStream(), { checkpoint });
  assert.ok(stages[0].reused, JSON.stringify(stages));
});

test("a stream that is not read holds its job back, and cancelling it ends the job", async () => {
  let made = 0;
  let ended = false;
  const endless = dt.generate(async (emit) => {
    try {
      for (;;) await emit({ n: made++, padding: "x".repeat(100) });
    } finally {
      ended = true;
    }
  });
  const reader = endless.stream().getReader();
  await reader.read();
  for (let before = -1; before !== made; await delay(100)) before = made;
  assert.ok(made < 100000, `${made} rows were made`);
  await reader.cancel();
  assert.ok(ended);
});

test("a WritableStream's failure is the job's, and the job's aborts the stream", async () => {
  const cause = new Error("disk gone");
  await assert.rejects(dt.range(1e6).write(new WritableStream({ write: () => Promise.reject(cause) })), { cause });
  const reason = await new Promise((abort) =>
    dt
      .range(1)
      .select("nope")
      .start({ write: new WritableStream({ abort }) }),
  );
  assert.equal(reason.code, "bad_expression");
});

test("two engines join over the stream format", async () => {
  const other = await Dovetail.open();
  const stream = other.read(bytes).stream({ format: "dvt" });
  assert.deepEqual(await mainJob(dt.read(stream, { format: "dvt" })).collect(), TOTALS);
});

test("an inlet refuses rows when full, and says when it has room", async () => {
  const inlet = dt.inlet({ schema: "n int64" });
  let [next, refusals] = [0, 0];
  const fill = () => {
    while (next < 20000 && inlet.push({ n: next })) next++;
    if (next === 20000) inlet.finish();
    else refusals++;
  };
  inlet.onDrain(fill);
  fill();
  assert.deepEqual(await inlet.agg("count(distinct n) as n").collect(), [{ n: 20000 }]);
  assert.ok(refusals > 0);
  const chunks = dt.inlet({ bytes: true });
  chunks.push(TRIPS);
  chunks.finish();
  assert.deepEqual(await mainJob(dt.read(chunks)).collect(), TOTALS);
});

test("a trickle of rows comes out before its source ends", async () => {
  const inlet = dt.inlet();
  inlet.push({ n: 1 });
  const rows = inlet.rows();
  assert.deepEqual((await rows.next()).value, { n: 1 });
  const cause = new Error("socket closed");
  inlet.fail(cause);
  await assert.rejects(rows.next(), { code: "host_error", cause });
});
