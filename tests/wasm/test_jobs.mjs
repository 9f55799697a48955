import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { report } from "../../zig-out/wasm/src/report.js";
import { Dovetail, delay, mainJob, newFolder, TRIPS } from "./support.mjs";

const MIB = 1 << 20;
const ROWS = 1000000;

/** The keys are a permutation of the ids. */
function scrambled(dt, rows = ROWS) {
  return dt.range(rows).select(`id * 7919 % ${rows} as key`, "'a long row of text ' || id as text");
}

test("a sort of many times the memory spills, within the limit, and leaves no file", async () => {
  const tempDir = newFolder();
  const dt = await Dovetail.open({ memory: "8MB", tempDir });
  const job = scrambled(dt).sort("key").start();
  let next = 0;
  for await (const { columns } of job.batches()) for (const key of columns.key) if (key !== next++) assert.fail();
  const { memory, spill } = job.status();
  assert.equal(next, ROWS);
  assert.ok(spill.bytes > 16 * MIB && spill.storage === "file", JSON.stringify(spill));
  assert.ok(memory.peak <= 8 * MIB && memory.heap <= 24 * MIB, JSON.stringify(memory));
  assert.deepEqual(readdirSync(tempDir), []);
});

test("a folder that cannot be spilled to is named", async () => {
  const dt = await Dovetail.open({ memory: "8MB", tempDir: join(newFolder(), "missing") });
  await assert.rejects(scrambled(dt).sort("key").rows().next(), { code: "io_error", message: /spill to .*missing/ });
});

test("the event loop turns during a job, and a signal ends it with its own reason", async () => {
  const dt = await Dovetail.open();
  const controller = new AbortController();
  const job = dt.range(1e15).agg("max(id % 7) as n").start({ collect: true, signal: controller.signal });
  await delay(30);
  controller.abort("enough");
  await assert.rejects(job.result(), (reason) => reason === "enough");
  assert.equal(job.status().state, "cancelled");
  await assert.rejects(dt.range(1).count({ signal: controller.signal }), (reason) => reason === "enough");
});

test("a job has the other bindings' wait and close", async () => {
  const dt = await Dovetail.open();
  assert.deepEqual(await dt.range(2).start({ collect: true }).wait(), [{ id: 0 }, { id: 1 }]);
  const endless = dt.range(1e15).agg("max(id % 7) as n").start({ collect: true });
  await endless.close();
  assert.equal(endless.status().state, "cancelled");
  await assert.rejects(endless.wait(), { code: "cancelled" });
});

test("a signal frees a job whose rows nobody is reading, or whose input is silent", async () => {
  const dt = await Dovetail.open();
  const controller = new AbortController();
  const job = dt.range(1e15).start({ signal: controller.signal });
  const rows = job.rows();
  await rows.next();
  const silent = dt.read(new ReadableStream()).count({ signal: controller.signal });
  await delay(10);
  controller.abort();
  await assert.rejects(silent, { name: "AbortError" });
  while (job.status().state === "running") await delay(1);
  await assert.rejects(rows.next(), { name: "AbortError" });
});

test("leaving a loop cancels its job, and so does closing the engine", async () => {
  const dt = await Dovetail.open();
  const job = dt.range(1e15).start();
  for await (const row of job.rows()) if (row.id === 5) break;
  assert.equal(job.status().state, "cancelled");
  const endless = dt.range(1e15).agg("max(id % 7) as n").start({ collect: true });
  await dt.close();
  await assert.rejects(endless.result(), { code: "cancelled" });
  await assert.rejects(dt.range(1).count(), { message: /closed/ });
});

test("progress rises to 1, and a listener that throws fails the job", async () => {
  const dt = await Dovetail.open();
  const seen = [];
  await scrambled(dt, 300000)
    .distinct("key")
    .count({ onProgress: (progress) => seen.push(progress) });
  assert.deepEqual(
    seen,
    seen.toSorted((a, b) => a - b),
  );
  assert.equal(seen.at(-1), 1);
  const cause = new Error("no bar");
  await assert.rejects(dt.range(1).count({ onProgress: () => assert.fail(cause) }), { code: "host_error", cause });
});

test("jobs share an engine at once, with pools and without", async () => {
  for (const options of [{}, { pools: { default: { mode: "fair" } } }]) {
    const dt = await Dovetail.open({ memory: "32MB", ...options });
    const sizes = [200000, 100000, 10];
    assert.deepEqual(await Promise.all(sizes.map((rows) => scrambled(dt, rows).distinct("text").count())), sizes);
  }
});

test("a traced job keeps its trace", async () => {
  const job = (await Dovetail.open()).range(9).start({ collect: true, trace: true });
  await job.result();
  assert.ok(JSON.parse(job.trace()).traceEvents.length > 0);
});

test("a thousand jobs, some cancelled and some failed, leave the heap flat", async () => {
  const dt = await Dovetail.open({ memory: "8MB" });
  const rounds = [
    () => mainJob(dt.read(new Blob([TRIPS]))).collect(),
    () =>
      assert.rejects(
        dt
          .read(new Blob(["a\n1\n1,2\n"]), { header: true, delimiter: "," })
          .sort("a")
          .collect(),
      ),
    () =>
      assert.rejects(
        dt
          .from([{ a: "x" }])
          .map(() => Promise.reject(new Error("no")))
          .collect(),
      ),
    () =>
      dt
        .range(100)
        .groupBy("id % 9 as k")
        .reduce((a) => a)
        .count(),
    async () => {
      for await (const _ of dt
        .range(1e9)
        .map((row) => row)
        .batches({ batchSize: 64 }))
        break;
    },
  ];
  async function memoryAfter(jobs) {
    for (let index = 0; index < jobs; index++) await rounds[index % rounds.length]();
    const { used, heap } = (await dt.range(1).write(new WritableStream())).memory;
    return { used, heap };
  }
  assert.deepEqual(await memoryAfter(50), await memoryAfter(1000));
});

test("a strategy chooses the mode under auto, by name or as a function, at once or later", async () => {
  const engine = await Dovetail.open({ strategy: "by size" });
  const modeOf = async (options) => {
    const { mode, reason } = await engine.read(new Blob(["a\n1\n"])).write(new WritableStream(), options);
    return `${mode}: ${reason}`;
  };
  engine.strategy("by size", (job) => ({ mode: "pipelined", reason: `${job.input_bytes} bytes for ${job.tags.who}` }));
  assert.equal(await modeOf({ tags: { who: "me" } }), "pipelined: 4 bytes for me");
  assert.equal(await modeOf({ strategy: () => delay(5).then(() => "staged") }), "staged: the strategy says so");
  assert.equal(await modeOf({ strategy: "default" }), "pipelined: the rows are wanted as they come");
  assert.equal(await modeOf({ strategy: assert.fail, mode: "staged" }), "staged: the `mode` option says so");
});

test("a strategy that fails, is unknown or never answers ends its job", async () => {
  const rows = (await Dovetail.open()).range(3);
  const cause = new Error("undecided");
  await assert.rejects(rows.collect({ strategy: () => Promise.reject(cause) }), { code: "host_error", cause });
  await assert.rejects(rows.collect({ strategy: () => "fast" }), /answers "staged" or "pipelined", not "fast"/);
  await assert.rejects(rows.collect({ strategy: "nightly" }), /no strategy "nightly"; the known ones are default/);
  await assert.rejects(rows.collect({ strategy: 1 }), /takes a name or a function/);
  const stopping = new AbortController();
  const strategy = () => new Promise(() => stopping.abort(cause));
  await assert.rejects(rows.collect({ strategy, signal: stopping.signal }), cause);
});

test("a report holds its job as data, in which the user's text stays text", async () => {
  const title = "</script><script>alert(1)</script> %s $& $'";
  for (const trace of [true, false]) {
    const job = (await Dovetail.open()).range(10).repartition(2, "id").start({ collect: true, trace });
    await job.result();
    const [, json] = report(job, title).match(/<script type="application\/json" id="job">(.*?)<\/script>/s);
    const kept = trace ? { trace: JSON.parse(job.trace()) } : { trace: null };
    assert.deepEqual(JSON.parse(json), { title, explain: job.explain(), status: job.status(), ...kept });
  }
});

test("more jobs than fit wait their turn", async () => {
  const dt = await Dovetail.open({ memory: "8MB" });
  const groups = dt.range(100000).groupBy("id::text as s").agg("count(*) as n").sort("s desc");
  const jobs = Array.from({ length: 24 }, () => groups.agg("first(s) as top", "sum(n) as n").collect());
  for (const rows of await Promise.all(jobs)) assert.deepEqual(rows, [{ top: "99999", n: 100000 }]);
});

test("an iterator that is dropped cancels its job, and one that is held does not", async () => {
  setFlagsFromString("--expose-gc");
  const dt = await Dovetail.open();
  const [dropped, held] = [dt.range(1e15).start(), dt.range(1e15).start()];
  const rows = held.rows();
  await rows.next();
  await (async () => void (await dropped.rows().next()))();
  for (let round = 0; round < 100 && dropped.status().state === "running"; round++) {
    runInNewContext("gc")();
    await delay(1);
  }
  assert.deepEqual([dropped.status().state, held.status().state], ["cancelled", "running"]);
  await rows.return();
});
