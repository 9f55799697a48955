import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Dovetail, delay, installPackage, TOTALS, TRIPS } from "../wasm/support.mjs";
import {
  addSortPage,
  BROWSER,
  keepCollectingGarbage,
  launch,
  serve,
  sortInWorker,
  sortOnPage,
  writeScrambledFile,
} from "./support.mjs";

const MIB = 1 << 20;
const ROWS = 520000;

const project = installPackage();
addSortPage(project);
const server = await serve(project);
const browser = await launch();
const input = await writeScrambledFile(await Dovetail.open(), ROWS);
after(() => browser.close().finally(server.close));

async function openTab(t, prepare = () => {}, within = browser) {
  const page = await within.newPage();
  t.after(() => page.close());
  await page.addInitScript(prepare);
  await page.goto(server.origin);
  await page.setInputFiles("input", input);
  return page;
}

function spillFiles(page) {
  return page.evaluate(async () => (await import("/sort.js")).spillFiles());
}

function assertSorted({ failure, rows, misplaced, status }) {
  assert.deepEqual({ failure, rows, misplaced }, { failure: undefined, rows: ROWS, misplaced: 0 });
  assert.ok(status.spill.storage === "opfs" && status.spill.bytes > 48 * MIB, JSON.stringify(status.spill));
  assert.ok(status.memory.heap <= (8 + 16) * MIB, JSON.stringify(status.memory));
}

/** Leaves a job in the middle of its merge, holding its file. */
function startSpilling(page) {
  return page.evaluate(async () => {
    const dt = await (await import("/sort.js")).Dovetail.open({ memory: "8MB" });
    self.batches = dt.range(1e6).sort("id desc").batches();
    self.count = (await self.batches.next()).value.length;
  });
}

function openEngine(page) {
  return page.evaluate(async () => void (await (await import("/sort.js")).Dovetail.open()));
}

test("a plain page runs the main job from a URL into a file handle", async (t) => {
  const text = await (await openTab(t)).evaluate(async (trips) => {
    const dt = await (await import("/sort.js")).Dovetail.open();
    const handle = await (await navigator.storage.getDirectory()).getFileHandle("out.jsonl", { create: true });
    const url = URL.createObjectURL(new Blob([trips]));
    await dt.read(url).groupBy("city").agg("sum(fare) as total").sort("total desc").write(handle);
    await dt
      .range(1e6)
      .select("id * 10000000000000")
      .write(handle)
      .catch(() => {});
    return (await handle.getFile()).text();
  }, TRIPS);
  assert.deepEqual(JSON.parse(`[${text.trim().split("\n")}]`), TOTALS);
});

test("the main thread sorts ten times its memory with no timers, and leaves no file", async (t) => {
  const page = await openTab(t, () => {
    self.setTimeout = self.setInterval = self.requestAnimationFrame = () => 0; // The worst that a hidden tab can do.
  });
  assertSorted(await sortOnPage(page, "8MB"));
  while ((await spillFiles(page)).length > 0) await delay(20);
});

test("a worker sorts ten times its memory", async (t) => {
  assertSorted(await sortInWorker(await openTab(t), "8MB"));
});

test("a job that is cancelled in its merge removes its file", { timeout: 60000 }, async (t) => {
  const page = await openTab(t);
  await startSpilling(page);
  assert.equal((await spillFiles(page)).length, 1);
  await page.evaluate(() => self.batches.return());
  while ((await spillFiles(page)).length > 0) await delay(20);
});

test("a job that only its worker refers to is not collected as garbage", { timeout: 120000 }, async (t) => {
  const page = await openTab(t);
  await page.evaluate(keepCollectingGarbage);
  for (let round = 0; round < 3; round++) {
    const { spill } = await page.evaluate(async () => {
      const dt = await (await import("/sort.js")).Dovetail.open({ memory: "8MB" });
      return dt.range(6e5).sort("id desc").write(new WritableStream());
    });
    assert.ok(spill.bytes > 0);
  }
});

test("a tab that starts leaves a live tab's file alone", async (t) => {
  const [first, second] = [await openTab(t), await openTab(t)];
  await openEngine(second);
  await startSpilling(first);
  await openEngine(second);
  assert.equal((await spillFiles(second)).length, 1);
  const count = await first.evaluate(async () => {
    for await (const batch of self.batches) self.count += batch.length;
    return self.count;
  });
  assert.equal(count, 1e6);
});

test("a closed tab's file is removed at a later start", { timeout: 60000 }, async (t) => {
  const [first, second] = [await openTab(t), await openTab(t)];
  await startSpilling(first);
  await first.close();
  assert.equal((await spillFiles(second)).length, 1);
  // The browser lets go of the tab's handle a moment after it closes.
  while ((await spillFiles(second)).length > 0) await openEngine(second);
});

test("with no storage, a job that fits runs and one that does not says why", async (t) => {
  const page = await openTab(t, () => delete Navigator.prototype.storage);
  assert.equal((await sortOnPage(page, "512MB")).status.spill.storage, "none");
  assert.match((await sortOnPage(page, "8MB")).failure, /no storage to spill to; raise `memory`/);
});

test("a full quota is a clear error", async (t) => {
  const cramped = await launch({ firefoxUserPrefs: { "dom.quotaManager.temporaryStorage.fixedLimit": 4 * 1024 } });
  after(() => cramped.close());
  const page = await openTab(t, undefined, cramped);
  if (BROWSER === "chromium") {
    const session = await cramped.newCDPSession(page);
    await session.send("Storage.overrideQuotaForOrigin", { origin: server.origin, quotaSize: 4 * MIB });
  }
  assert.match((await sortOnPage(page, "8MB")).failure, /quota for this site is full/);
  assert.match((await sortInWorker(page, "8MB")).failure, /quota for this site is full/);
});
