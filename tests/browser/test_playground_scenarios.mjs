// Each scenario gives the rows that plain JavaScript does, and shows what its lesson says to look for.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { newFolder, ROOT } from "../wasm/support.mjs";
import { ending, figure, fullSpeed, press, shownRows, textOf, visit } from "./playground.mjs";
import { downloadBy, launch } from "./support.mjs";

const ids = (count) => Array.from({ length: count }, (_, id) => id);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const number = (text) => Number(text.replaceAll(",", ""));
const linesOf = (bytes) => bytes.toString().trimEnd().split("\n").slice(1);

/** Runs to the end at full speed, and gives the lines that it downloads. */
async function finish(page) {
  await fullSpeed(page);
  for (const state of await ending(page)) assert.equal(state, "done");
  return linesOf(await downloadBy(page, "#download"));
}

const showsBatches = () =>
  [...document.querySelectorAll(".flow canvas")].some((canvas) => {
    // A copy, since Chromium warns of a canvas that is read often.
    const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    pen.drawImage(canvas, 0, 0);
    return pen.getImageData(0, 0, canvas.width, canvas.height).data.some((value) => value > 128);
  });

const EXPECTED = {
  shuffle: () =>
    "Accra Bern Cairo Delhi Hanoi Kyoto Lima Oslo Paris Pune Quito Riga"
      .split(" ")
      .map((city, i) => `${city},25000,${sum(ids(25000).map((n) => 5 + ((12 * n + i) % 7)))}`),
  combiner: () =>
    Object.entries({ it: 4, was: 4, the: 4, of: 4, times: 2, age: 2, best: 1, worst: 1, wisdom: 1, foolishness: 1 })
      .map(([word, count]) => `${word},${count * 10000}`)
      .sort(),
  skew: () => [`500000,${sum(ids(500000).map((id) => (id % 5 > 0 ? 7 : id / 5) % 5))}`],
  merge: () =>
    ids(50000)
      .map((user) => [user, sum(ids(4).map((n) => (user + 50000 * n) % 7))])
      .sort((a, b) => b[1] - a[1] || a[0] - b[0])
      .map(String),
  "lost-block": () => ids(10).map((digit) => `${digit},30000,${sum(ids(30000).map((n) => 10 * n + digit))}`),
};

test("the first scenario plays by itself, with batches on the move", async (t) => {
  const page = await visit(t, "");
  await page.waitForFunction(showsBatches, null, { polling: 300 });
  assert.deepEqual((await finish(page)).sort(), EXPECTED.shuffle());
  assert.deepEqual((await shownRows(page)).map(String).sort(), EXPECTED.shuffle());
  assert.deepEqual(await textOf(page, ".picture > header p"), ["staged, because the mode option says so."]);
  assert.match((await textOf(page, "#frames"))[0], /^\d+ ms a frame$/);
  assert.ok((await page.locator(".timeline path.is-running").count()) >= 2);
});

test("a combiner sends one row for each task and word", async (t) => {
  const page = await visit(t, "#scenario=combiner");
  assert.deepEqual((await finish(page)).sort(), EXPECTED.combiner());
  assert.deepEqual((await figure(page, "Rows shuffled")).map(number), [240000 + 10, 3 * 10 + 10]);
});

test("a slow consumer fills the queues, and its producers wait", async (t) => {
  const page = await visit(t, "#scenario=back-pressure");
  await page.locator(".flow:has(.bins .full) .workers li", { hasText: "waits for room" }).first().waitFor();
  const rows = (await finish(page)).sort().map((line) => line.split(",").map(Number));
  const column = (position) => rows.map((row) => row[position]);
  assert.deepEqual([column(0), sum(column(1)), sum(column(2))], [ids(4), 160000, sum(ids(160000))]);
});

test("a limit stops the producers only when they are pipelined", async (t) => {
  const page = await visit(t, "#scenario=limit");
  const rows = (await finish(page)).map((line) => line.split(",").map(Number));
  assert.equal(new Set(rows.map(([id]) => id)).size, 20000);
  assert.ok(rows.every(([id, square]) => id * id === square));
  const [staged, pipelined] = (await figure(page, "Rows shuffled")).map(number);
  assert.ok(staged > 1e6 && pipelined < 5e5);
  assert.equal(await page.locator(".picture:last-child .tier:nth-child(2) .is-stopped").count(), 3);
  for (const name of ["First row", "Total time", "Peak memory"]) {
    assert.match((await figure(page, name)).join(" "), /^[\d.,]+ \S+ [\d.,]+ \S+$/);
  }
});

test("a sort in too little memory spills runs and merges them", async (t) => {
  const page = await visit(t, "#scenario=sort");
  await page.locator(".disk", { hasText: /merging \d+ runs/ }).waitFor();
  const expected = [];
  for (const id of ids(1e6)) expected[(id * 7919) % 1e6] = `${(id * 7919) % 1e6},${id}`;
  assert.ok((await finish(page)).join() === expected.join());
  assert.ok(Number.parseFloat((await figure(page, "Peak memory"))[0]) <= 8);
  await page.selectOption("[name=memory]", "64MB");
  await ending(page);
  assert.match((await textOf(page, ".disk"))[0], /nothing spilled/);
});

test("a hot key makes one tall partition, which is split", async (t) => {
  const page = await visit(t, "#scenario=skew");
  assert.deepEqual(await finish(page), EXPECTED.skew());
  assert.equal(await page.locator(".bins .skewed").count(), 1);
  assert.match((await textOf(page, ".events"))[0], /split skew/);
});

test("merging in the task leaves 4 sources of 200", async (t) => {
  const page = await visit(t, "#scenario=merge");
  assert.deepEqual(await finish(page), EXPECTED.merge());
  assert.deepEqual(await textOf(page, ".tier:nth-child(3) .hub .what"), ["200 partitions", "4 partitions"]);
});

test("a lost block is made again when staged, and fails a pipelined group", async (t) => {
  const page = await visit(t, "#scenario=lost-block");
  assert.deepEqual((await finish(page)).sort(), EXPECTED["lost-block"]());
  await press(page, "Lose a block");
  assert.deepEqual(await ending(page), ["done", "failed"]);
  const [staged, pipelined] = await textOf(page, ".events");
  assert.match(staged, /lost a block, so task \d of stage 0 runs again/);
  assert.match(pipelined, /a pipelined group fails as one/);
  assert.deepEqual((await shownRows(page)).map(String).sort(), EXPECTED["lost-block"]());
});

test("the command that the page shows gives the same rows in a terminal", async (t) => {
  const page = await visit(t, "#scenario=shuffle");
  const folder = newFolder();
  fs.copyFileSync(join(ROOT, "web-demo/scenarios/shuffle.lua"), join(folder, "script.lua"));
  execFileSync(process.env.DOVETAIL, (await textOf(page, "#command"))[0].split(" ").slice(1), { cwd: folder });
  assert.deepEqual(linesOf(fs.readFileSync(join(folder, "result.csv"))).sort(), EXPECTED.shuffle());
});

test("a paused job moves one step at a time, and Stop cancels it", async (t) => {
  const page = await visit(t, "#scenario=sort");
  const count = page.locator(".picture .count");
  await press(page, "Stop");
  await ending(page);
  for (const steps of ["1 step", "2 steps", "3 steps"]) {
    await press(page, "Step");
    await count.filter({ hasText: `· ${steps}` }).waitFor();
  }
  assert.deepEqual(await textOf(page, ".picture .state, #run"), ["Resume", "paused"]);
  await press(page, "Stop");
  assert.deepEqual(await ending(page), ["stopped"]);
  assert.equal(await page.locator("#result").isVisible(), false);
});

test("no scenario is wider than a phone, and with reduced motion nothing moves", async (t) => {
  const calm = await launch({ reducedMotion: "reduce", firefoxUserPrefs: { "ui.prefersReducedMotion": 1 } });
  after(() => calm.close());
  const page = await visit(t, "", (page) => page.setViewportSize({ width: 360, height: 740 }), calm);
  const links = await page.locator("#scenarios a").all();
  assert.equal(
    links.length,
    fs.readdirSync(join(ROOT, "web-demo/scenarios")).filter((name) => name.endsWith(".lua")).length,
  );
  for (const link of links.slice(0, -1)) {
    await link.click();
    await link.and(page.locator("[aria-current]")).waitFor();
    await shownRows(page);
    assert.equal(await page.$eval("html", (root) => root.scrollWidth - root.clientWidth), 0);
    assert.equal(await page.evaluate(showsBatches), false);
  }
});
