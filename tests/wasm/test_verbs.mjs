import assert from "node:assert/strict";
import { test } from "node:test";
import { Dovetail, DovetailError, fileWith, gather, mainJob, TOTALS, TRIPS } from "./support.mjs";

const dt = await Dovetail.open({ memory: "16MB" });
const ids = async (dataset) => (await dataset.collect()).map((row) => row.id);

test("the main job reads, groups and sorts", async () => {
  assert.deepEqual(await mainJob(dt.read(fileWith("trips.csv", TRIPS))).collect(), TOTALS);
});

test("row-wise verbs take values for their placeholders", async () => {
  const rows = dt.range(9).filter("id in ? and id > ?", [1, 4, 7], 1).with(dt.expr("? || id as tag", "it's "));
  assert.deepEqual(await rows.with("1 as one").drop("one").rename({ tag: "myTag" }).select("myTag").collect(), [
    { myTag: "it's 4" },
    { myTag: "it's 7" },
  ]);
});

test("pivot takes values, and sample a count of rows", async () => {
  const wide = dt.range(4).pivot({ by: "id % 2 as k", on: "id", agg: "sum(id)", values: [3, 0] });
  assert.equal(await wide.unpivot({ keep: "k", keepNulls: true }).count(), 4);
  assert.equal(await dt.range(99).sample({ rows: 7, seed: 1 }).count(), 7);
});

test("explode makes a row of each element", async () => {
  const words = dt.from([{ line: "a b" }]).explode("string_split(line, ' ') as word", { index: true });
  const [first, second] = await words.collect();
  assert.deepEqual([first.word, second.word, second.index - first.index], ["a", "b", 1]);
});

test("extract makes typed columns of a line, and now() is the host's time", async () => {
  const lines = dt.from([{ line: `GET /${"é".repeat(40)} 200` }, { line: "noise" }]);
  const pattern = String.raw`(?<path>/\S*) (?<status>\d+)`;
  const rows = lines.extract("line", pattern, { types: { status: "int64" }, onError: "skip" });
  const before = Date.now();
  const [row, ...others] = await rows.select("length(path) as size", "status", "epoch_ms(now()) as at").collect();
  assert.deepEqual([row.size, row.status, others], [41, 200, []]);
  assert.ok(row.at >= before && row.at <= Date.now());
});

test("joins take their options in camelCase", async () => {
  const joined = dt.range(2).join(dt.from([{ key: 1, name: "one" }]), { leftOn: "id", rightOn: "key", how: "left" });
  assert.deepEqual(await joined.sort("id").select("name").collect(), [{ name: null }, { name: "one" }]);
});

test("set verbs and partitioning verbs keep the right rows", async () => {
  const [few, many] = [dt.range(2), dt.range(4)];
  assert.deepEqual(await ids(many.union(few).distinct().sort("id")), [0, 1, 2, 3]);
  assert.deepEqual(await ids(many.intersect(few).sort("id")), [0, 1]);
  assert.deepEqual(await ids(many.except(few, { all: true }).sort("id desc").limit(1)), [3]);
  assert.deepEqual(await ids(many.repartition(3, "id").coalesce(1).sortWithin("id desc")), [3, 2, 1, 0]);
  assert.deepEqual(await ids(many.sort("id desc").coalesce(1)), [3, 2, 1, 0]);
  await assert.rejects(many.coalesce(1, { mode: "staged" }).count(), { code: "bad_option", message: /mode/ });
  assert.equal(await many.repartitionByRange(2, "id", { mode: "staged" }).sample(1, 7).count(), 4);
});

test("every type goes in and comes out unchanged", async () => {
  const row = { yes: true, int: -(2 ** 53) + 1, big: 2n ** 62n, float: -0, text: "\ufeffé😀\0", none: null };
  Object.assign(row, { bytes: Uint8Array.of(0, 255), json: { list: [1, null] }, long: "x".repeat(100000) });
  const nulls = Object.fromEntries(Object.keys(row).map((name) => [name, null]));
  assert.deepEqual(await dt.from([row, {}, { big: 5n }]).collect(), [row, nulls, { ...nulls, big: 5 }]);
});

test("dates and timestamps are ISO strings, and read back", async () => {
  const rows = [{ day: "2026-01-31", at: "2026-01-31T08:00:00.25Z" }];
  assert.deepEqual(await dt.from(rows, { schema: "day date, at timestamp" }).collect(), rows);
  assert.deepEqual(await dt.from([{ at: new Date(0) }]).collect(), [{ at: "1970-01-01T00:00:00Z" }]);
  assert.equal(
    await dt
      .from([{ at: new Date(5000) }])
      .filter("at > ?", new Date(0))
      .count(),
    1,
  );
});

test("a batch has typed arrays that outlive the job", async () => {
  const [batch] = await gather(dt.from([{ n: 1, big: 2n ** 60n, ok: true, s: "a" }, { ok: false }]).batches());
  assert.equal(batch.length, 2);
  assert.deepEqual(batch.columns.n, Float64Array.of(1, 0));
  assert.deepEqual(batch.valid.n, Uint8Array.of(1, 0));
  assert.equal(batch.columns.big[0], 2n ** 60n);
  assert.deepEqual(batch.columns.ok, Uint8Array.of(1, 0));
  assert.deepEqual(batch.columns.s, ["a", null]);
});

test("a column named __proto__ is only a column", async () => {
  const source = dt.read(new Blob(['{"__proto__": {"polluted": 1}, "constructor": 2}\n']));
  const expected = JSON.parse('[{"__proto__": {"polluted": 1}, "constructor": 2}]');
  assert.deepEqual(await source.collect(), expected);
  assert.deepEqual(await dt.from(expected).collect(), expected);
  assert.deepEqual(
    await source
      .map((row) => row)
      .mapBatches((columns) => columns)
      .collect(),
    expected,
  );
  assert.deepEqual(Object.keys((await gather(source.batches()))[0].columns), ["__proto__", "constructor"]);
  assert.equal({}.polluted, undefined);
});

test("a late value widens its column, and no row is collected twice", async () => {
  const rows = Array.from({ length: 5000 }, (_, index) => ({ n: index === 4999 ? 0.5 : index }));
  assert.deepEqual(await dt.from(rows).collect(), rows);
});

test("a dataset describes, explains and saves itself", async () => {
  const job = mainJob(dt.read(fileWith("trips.csv", TRIPS)));
  assert.deepEqual(await job.schema(), [
    { name: "city", type: "text" },
    { name: "total", type: "decimal(38,1)" },
  ]);
  assert.match(await job.explain(), /trips\.csv/);
  assert.deepEqual(await dt.load(job.plan()).collect(), TOTALS);
});

test("a cache is computed once, until it is dropped", async () => {
  let runs = 0;
  const cached = dt.generate((emit) => emit({ id: ++runs })).cache();
  assert.deepEqual([await ids(cached), await ids(cached.sort("id")), await ids(cached.uncache())], [[1], [1], [2]]);
});

test("errors have a code, and name what is wrong", async () => {
  await assert.rejects(dt.range(1).select("idd").collect(), { code: "bad_expression", message: /idd/ });
  await assert.rejects(dt.range(1).collect({ batchSiz: 1 }), { code: "bad_option", message: /batch_size/ });
  await assert.rejects(dt.from([{ n: 10n ** 38n }]).collect(), { code: "bad_data", message: /"n".*38 digits/ });
  await assert.rejects(dt.from([7]).collect(), { code: "bad_data", message: /must be an object/ });
  await assert.rejects(Dovetail.open({ memory: "1KB" }), DovetailError);
  assert.throws(() => dt.range(1).sort(undefined), { code: "misuse", message: /sort takes names/ });
  const other = await Dovetail.open();
  assert.throws(() => dt.range(1).union(other.range(1)), { message: /two engines/ });
});

test("integers in json keep every digit, both ways", async () => {
  const text = '{"a":[-9007199254740993,9007199254740991,0.12345678901234568],"#":"#1","s":"\\" 9007199254740993"}';
  const rows = dt.range(1).select(dt.expr("?::json as doc", text));
  const doc = { a: [-9007199254740993n, 9007199254740991, 0.12345678901234568], "#": "#1", s: '" 9007199254740993' };
  assert.deepEqual(await rows.collect(), [{ doc }]);
  assert.deepEqual(await dt.from([{ doc }]).select("doc::text as text").collect(), [{ text }]);
});

test("nothing inside a json value is dropped without a word", async () => {
  assert.deepEqual(await dt.from([{ doc: [NaN, -Infinity] }]).collect(), [{ doc: ["NaN", "-Infinity"] }]);
  await assert.rejects(dt.from([{ doc: { seen: new Set([1]) } }]).collect(), {
    message: /"doc".*Set cannot be stored/,
  });
});
