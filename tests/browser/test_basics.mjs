// What needs no storage. These run in WebKit too, so they make only the calls that webkit.mjs has.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileWith, installPackage, ROOT, TOTALS, TRIPS } from "../wasm/support.mjs";
import { addSortPage, openOnlyPage, sortInWorker, sortOnPage, turnIntoFolder } from "./support.mjs";

const project = installPackage();
addSortPage(project);
const { page, origin } = await openOnlyPage(project);

/** Opens a page that has an engine as `dt`, and the file that was picked as `file`. */
async function pick(path = fileWith("trips.csv", TRIPS)) {
  await page.goto(origin);
  await page.setInputFiles("input", path);
  await page.evaluate(async () => {
    self.dt = await (await import("/sort.js")).Dovetail.open();
    [self.file] = document.querySelector("input").files;
    self.sizeWhenPicked = file.size; // A browser may look at the disk only when it is first asked.
  });
}

const countOrFailure = () => page.evaluate(() => dt.read(file).count().catch(String));

test("a picked file is totalled into rows, a stream and a blob", async () => {
  await pick();
  const results = await page.evaluate(async () => {
    const totals = dt.read(file).groupBy("city").agg("sum(fare) as total").sort("total desc");
    return [await totals.collect(), await new Response(totals.stream()).text(), await (await totals.blob()).text()];
  });
  const csv = "city,total\nPune,20.0\nOslo,15.0\nLima,3.0\n";
  assert.deepEqual(results, [TOTALS, csv, csv]);
});

test("a file of several slices is sorted on the page and in a worker", async () => {
  const count = 500000;
  const keys = Array.from({ length: count }, (_, i) => (i * 7919) % count);
  await pick(fileWith("keys.csv", `key\n${keys.join("\n")}`));
  for (const sort of [sortOnPage, sortInWorker]) {
    const { failure, rows, misplaced } = await sort(page, "64MB");
    assert.deepEqual([failure, rows, misplaced], [undefined, count, 0]);
  }
});

test("a timer gets its turn, and its signal ends an endless job", async () => {
  await pick();
  const outcome = await page.evaluate(async () => {
    const counting = dt
      .range(1e15)
      .filter("hash(id) = 1")
      .count({ signal: AbortSignal.timeout(50) });
    return [await counting.catch((error) => error.name), await dt.read(file).count()];
  });
  assert.deepEqual(outcome, ["TimeoutError", 4]);
});

test("a stream is read by another job, which cancels it", async () => {
  await pick();
  const rows = await page.evaluate(() => dt.read(dt.range(1e15).stream()).limit(2).collect());
  assert.deepEqual(rows, [{ id: 0 }, { id: 1 }]);
});

test("a file that has gone is an error that says so, and an empty one has no rows", async () => {
  const path = fileWith("trips.csv", TRIPS);
  await pick(path);
  fs.rmSync(path);
  assert.match(await countOrFailure(), /cannot read trips.csv: .* changed or removed after it was chosen/);
  await pick(fileWith("empty.csv", ""));
  assert.equal(await countOrFailure(), 0);
});

test("a folder is not taken for an empty file", async () => {
  const path = fileWith("trips", "");
  await pick(path);
  turnIntoFolder(path);
  assert.match(String(await countOrFailure()), /cannot read trips: it is a folder/);
});

test("the example's worker streams its groups, or its failure, to the page", async () => {
  const example = join(ROOT, "wasm/examples/page-and-worker");
  fs.mkdirSync(join(project, "example"));
  for (const name of fs.readdirSync(example)) {
    const source = fs.readFileSync(join(example, name), "utf8");
    const unbundled = source.replace('"dovetail-engine"', '"/node_modules/dovetail-engine/src/index.js"');
    fs.writeFileSync(join(project, "example", name), unbundled);
  }
  const cities = Array.from({ length: 200000 }, (_, i) => `c${i},${i}`);
  for (const [csv, expected] of [
    [`city,fare\n${cities.join("\n")}`, /^c199999: 199999\nc199998: 199998\n/],
    ["town,fare\nOslo,1\n", /column "city"/],
  ]) {
    await page.goto(`${origin}/example/`);
    await page.setInputFiles("input", fileWith("trips.csv", csv));
    await page.waitForSelector("pre:not(:empty)");
    assert.match(await page.evaluate(() => document.querySelector("pre").textContent), expected);
  }
});

test("a job's report draws itself", async () => {
  await pick();
  const html = await page.evaluate(async () => {
    const { report } = await import("/node_modules/dovetail-engine/src/report.js");
    const job = dt.range(1000).repartition(4, "id").start({ collect: true, trace: true });
    await job.result();
    return report(job, "<i>Trips</i>");
  });
  fs.writeFileSync(join(project, "report.html"), html);
  await page.goto(`${origin}/report.html`);
  await page.waitForSelector(".timeline");
  assert.match(await page.evaluate(() => document.body.innerText), /<i>Trips<\/i>.*Timeline/s);
});
