import assert from "node:assert/strict";
import { test } from "node:test";
import { Dovetail, delay, gather } from "./support.mjs";

const dt = await Dovetail.open({ memory: "16MB" });
const upTo = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const keyed = dt.range(9000).with("id % 3 as k");

test("row functions keep the order of their rows, whether or not they are async", async () => {
  const rows = dt
    .range(6000)
    .filter(async (row) => row.id % 2 === 0)
    .map((row) => ({ half: row.id / 2 }));
  assert.deepEqual(
    await rows.collect(),
    upTo(3000, (half) => ({ half })),
  );
});

test("flatMap emits rows, values or an array", async () => {
  const lines = dt.from([{ line: "a b" }, { line: "c" }]);
  const expected = [{ word: "a" }, { word: "b" }, { word: "c" }];
  const split = (row, emit) => row.line.split(" ").forEach((word) => void emit(word));
  assert.deepEqual(await lines.flatMap(split, { schema: "word text" }).collect(), expected);
  assert.deepEqual(await lines.flatMap((row) => row.line.split(" ").map((word) => ({ word }))).collect(), expected);
  const many = dt.range(2).flatMap(() => upTo(5000, (n) => ({ n })));
  assert.equal(await many.count(), 10000);
});

test("rows that are returned or yielded in place of being emitted are not lost", async () => {
  const few = keyed.limit(3);
  async function* yields() {
    yield { n: 1 };
  }
  const verbs = [
    (fn) => dt.generate(fn),
    (fn) => few.mapPartitions(fn),
    (fn) => few.groupBy("k").mapGroups(fn),
    (fn) => few.cogroup(few, { on: "k" }, fn),
  ];
  const refusal = { code: "misuse", message: /pass each row to emit/ };
  for (const verb of verbs) await assert.rejects(verb(async () => [{ n: 1 }]).count(), refusal);
  for (const verb of [...verbs, (fn) => few.flatMap(fn)]) {
    for (const fn of [yields, () => ({ n: 1 })]) await assert.rejects(verb(fn).count(), refusal);
  }
  assert.equal(await dt.generate((emit) => Promise.all([emit({ n: 1 }), emit({ n: 2 })])).count(), 2);
});

test("mapBatches maps columns", async () => {
  const doubled = dt.range(3000).mapBatches(async ({ id }) => ({ twice: Float64Array.from(id, (n) => 2 * n) }));
  assert.deepEqual(
    await doubled.collect(),
    upTo(3000, (n) => ({ twice: 2 * n })),
  );
  await assert.rejects(
    dt
      .range(1)
      .mapBatches(() => ({ a: [1], b: [] }))
      .collect(),
    { message: /equally long/ },
  );
});

test("mapPartitions sees each partition once", async () => {
  const counts = keyed.repartition(3).mapPartitions(async (rows, emit, partition) => {
    await emit({ partition, n: (await gather(rows)).length });
  });
  assert.deepEqual(
    await counts.sort("partition").collect(),
    upTo(3, (partition) => ({ partition, n: 3000 })),
  );
});

test("reduce folds each group", async () => {
  const sums = keyed.groupBy("k").reduce((a, b) => ({ id: a.id + b.id }));
  assert.deepEqual(
    await sums.sort("k").collect(),
    upTo(3, (k) => ({ id: 3000 * k + (3 * 3000 * 2999) / 2, k })),
  );
});

test("mapGroups gives sorted groups, which may be left early", async () => {
  const firstOf = async (key, rows, emit) => {
    for await (const row of rows) return emit({ ...key, top: row.id });
  };
  const tops = keyed.groupBy("k").mapGroups(firstOf, { sort: "id desc" });
  assert.deepEqual(
    await tops.sort("k").collect(),
    upTo(3, (k) => ({ k, top: 8997 + k })),
  );
});

test("cogroup pairs the groups of two datasets, which may be read at once", async () => {
  const pairs = keyed.cogroup(dt.from([{ k: 2 }, { k: 5 }]), { on: "k" }, async ({ k }, left, right, emit) => {
    const [lefts, rights] = await Promise.all([gather(left), gather(right)]);
    await emit({ k, sizes: `${lefts.length} ${rights.length}` });
  });
  assert.deepEqual(
    (await pairs.sort("k").collect()).map((row) => row.sizes),
    ["3000 0", "3000 0", "3000 1", "0 1"],
  );
});

test("a function may run a job of its own", async () => {
  const rows = dt.range(3).map(async ({ id }) => ({ n: await dt.range(id).count() }));
  assert.deepEqual(
    await rows.collect(),
    upTo(3, (n) => ({ n })),
  );
});

test("a rejection reaches the caller with its cause", async () => {
  const cause = new RangeError("bad row");
  await assert.rejects(
    dt
      .range(5)
      .map(() => Promise.reject(cause))
      .collect(),
    { code: "host_error", cause },
  );
  await assert.rejects(
    dt
      .range(5)
      .map(() => null)
      .collect(),
    { message: /map: .* must return a row/ },
  );
});

test("a signal ends a job whose function never answers", async () => {
  const controller = new AbortController();
  const stuck = dt.range(5).map(() => new Promise(() => controller.abort()));
  await assert.rejects(stuck.collect({ signal: controller.signal }), { name: "AbortError" });
});

test("an iterator is read once, and closed when its job wants no more", async () => {
  let closed = false;
  async function* numbers() {
    try {
      for (let n = 0; ; n++) yield { n };
    } finally {
      closed = true;
    }
  }
  const source = dt.from(numbers());
  assert.deepEqual(await source.limit(2).collect(), [{ n: 0 }, { n: 1 }]);
  await delay(0);
  assert.ok(closed);
  await assert.rejects(source.count(), { message: /only once/ });
});

test("a slow producer's batches do not depend on the clock", async () => {
  const slow = dt.generate(async (emit) => {
    for (let n = 0; n < 200; n++) {
      for (const until = performance.now() + 0.5; performance.now() < until; );
      await emit({ n: n < 199 ? n : 0.5 });
    }
  });
  assert.equal((await slow.collect()).at(-1).n, 0.5);
});

test("the shuffle gives each key to one consumer, in order", async () => {
  const shuffle = dt.shuffle({ key: "user", partitions: 4, sort: "time" });
  for (const first of [0, 1, 2]) {
    shuffle.producer(async (emit) => {
      await delay(5);
      for (let time = first; time < 30000; time += 3) await emit({ user: time % 50, time });
    });
  }
  const homes = new Map();
  let count = 0;
  shuffle.consumer(async (rows, partition) => {
    let last = -1;
    for await (const { user, time } of rows) {
      assert.ok(time > last && (homes.get(user) ?? partition) === partition);
      homes.set(user, partition);
      last = time;
      count++;
    }
  });
  assert.equal((await shuffle.run()).state, "done");
  assert.equal(count, 30000);
  assert.equal(new Set(homes.values()).size, 4);
});

test("the shuffle combines, and a consumer's failure is the job's", async () => {
  const shuffle = dt.shuffle({ key: "k", combine: "sum(n) as n", schema: "k text, n int64" });
  for (const n of [1, 2]) shuffle.producer((emit) => emit("a", n));
  assert.deepEqual(await shuffle.dataset().collect(), [{ k: "a", n: 3 }]);
  const cause = new Error("full");
  await assert.rejects(shuffle.consumer(() => Promise.reject(cause)).run(), { cause });
});
