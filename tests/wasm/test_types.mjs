// Decimals, times and nested values as JavaScript's own, and in a table.
import assert from "node:assert/strict";
import test from "node:test";
import { Dovetail, gather } from "./support.mjs";

const dt = await Dovetail.open();

const schema =
  "price decimal(12,2), wide decimal(38,10), at time, span interval, fine timestamp_ns, days list(timestamp), " +
  "item struct(blob bytes, big int64, costs list(decimal(30,2)), extra json), stock map(int64, list(bool))";
const full = {
  price: null,
  wide: "1234567890123456789012345678.0123456789",
  at: "08:00:00.25",
  span: "1 month 2 days 03:00:00",
  fine: "2026-01-31T08:00:00.123456789Z",
  days: ["2026-01-31T08:00:00Z", null],
  item: { blob: Uint8Array.of(255, 0), big: 2n ** 60n, costs: [0.25, "12345678901234567890.10"], extra: [{}] },
  stock: new Map([
    [7, [true]],
    [-1, null],
  ]),
};
const blank = Object.fromEntries(Object.keys(full).map((name) => [name, null]));
const rows = [{ ...blank, price: 12.5, wide: 0.5, days: [] }, full];

test("every type comes back as it went in, and survives a function", async () => {
  const given = dt.from(rows, { schema });
  const passOn = async (each, emit) => {
    for await (const row of each) await emit(row);
  };
  for (const passed of [given, given.map((row) => row), given.mapPartitions(passOn, { schema: "*" })]) {
    assert.deepEqual(await passed.collect(), rows);
    assert.deepEqual(await passed.schema(), await given.schema());
  }
  assert.equal((await given.schema())[7].type, "map(int64, list(bool))");
});

test("a batch has a Float64Array of decimals unless one needs a string", async () => {
  const [batch] = await gather(dt.from(rows, { schema }).batches());
  assert.deepEqual(batch.columns.price, Float64Array.of(12.5, 0));
  assert.deepEqual(batch.columns.wide, [0.5, full.wide]);
  assert.deepEqual(batch.columns.stock, [null, full.stock]);
  const [exact] = await gather(dt.from(rows, { schema }).batches({ exactDecimals: true }));
  assert.deepEqual(exact.columns.price, ["12.50", null]);
});

test("arithmetic on a decimal gives floats", async () => {
  const prices = dt.range(1).select("12.50 as price", "1.50 as fee");
  const raised = prices.map((row) => ({ ...row, price: row.price * 1.1 }), { schema: "*" });
  assert.deepEqual(await raised.select("price", "fee::text as fee").collect(), [{ price: 12.5 * 1.1, fee: "1.50" }]);
});

test("a BigInt beyond int64 is a decimal, in a row and for a ?", async () => {
  const numbers = dt.from([{ n: 1 }, { n: 2n ** 64n }]).filter("n > ?", 2n ** 63n);
  assert.deepEqual(await numbers.collect(), [{ n: "18446744073709551616" }]);
});

test("show prints an aligned table that cannot command a terminal", async (t) => {
  const log = t.mock.method(console, "log", () => {});
  await dt.from([{ a: "日本語", n: 1 }, { a: "\x1b", n: 200 }, {}]).show(2);
  assert.deepEqual(log.mock.calls[0].arguments[1].split("\n"), [
    "a           n",
    "text    int64",
    "──────  ─────",
    "日本語      1",
    "\\x1b      200",
    "(the first 2 rows)",
  ]);
});
