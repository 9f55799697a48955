import assert from "node:assert/strict";
import { test } from "node:test";
import { COLUMN_BYTES, serveRanges, TOTAL, wideFile } from "../wasm/range-server.mjs";
import { Dovetail, fileWith, installPackage } from "../wasm/support.mjs";
import { addSortPage, openOnlyPage } from "./support.mjs";

const project = installPackage();
addSortPage(project);
const wide = await wideFile(await Dovetail.open());
const { page, origin } = await openOnlyPage(project);
await page.goto(origin);
await page.evaluate(async () => {
  self.dt = await (await import("/sort.js")).Dovetail.open({ memory: "8MB" });
  self.totalOf = (input) => dt.read(input).agg("sum(c3) as total").collect();
});
const totalOf = (url) => page.evaluate((url) => totalOf(url), url);

test("one column of a file on another origin fetches little more than that column", async (t) => {
  const server = await serveRanges(t, wide);
  assert.deepEqual(await totalOf(server.url), TOTAL);
  assert.ok(server.bytes < 1.1 * COLUMN_BYTES, `${server.bytes} bytes were served`);
});

test("a server that does not expose its headers gives the same rows", async (t) => {
  const server = await serveRanges(t, wide, ({ headers }) => void delete headers["Access-Control-Expose-Headers"]);
  assert.deepEqual(await totalOf(server.url), TOTAL);
  assert.ok(server.bytes >= wide.length);
});

test("more files than the browser has connections are read from a server without ranges", async (t) => {
  const { url } = await serveRanges(t, wide, (answer) => Object.assign(answer, { status: 200, body: wide }));
  assert.deepEqual(await totalOf(Array.from({ length: 8 }, (_, i) => `${url}?${i}`)), [{ total: 8 * TOTAL[0].total }]);
});

test("a picked file is read, and written again as a Blob", async () => {
  await page.setInputFiles("input", fileWith("wide.parquet", wide));
  const totals = await page.evaluate(async () => {
    const [file] = document.querySelector("input").files;
    return [await totalOf(file), await totalOf(await dt.read(file).blob({ format: "parquet" }))];
  });
  assert.deepEqual(totals, [TOTAL, TOTAL]);
});
