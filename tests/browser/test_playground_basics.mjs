// These run in WebKit too, so they make only the calls that webkit.mjs has.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { fileWith, ROOT, TRIPS } from "../wasm/support.mjs";
import { openOnlyPage } from "./support.mjs";

const { page, origin } = await openOnlyPage(join(ROOT, "web-demo/dist"));

/** The state in which each run ended, and how many rows the result has. */
async function outcome() {
  await page.waitForSelector("#result:not([hidden]), .state.failed");
  return page.evaluate(() =>
    [...document.querySelectorAll(".picture .state, #row-range")].map((one) => one.textContent),
  );
}

for (const [scenario, expected] of Object.entries({
  shuffle: ["done", "12 rows"],
  combiner: ["done", "done", "10 rows"],
  "back-pressure": ["done", "4 rows"],
  limit: ["done", "done", "1 to 50 of 20,000 rows"],
  sort: ["done", "1 to 50 of 1,000,000 rows"],
  skew: ["done", "1 row"],
  merge: ["done", "done", "1 to 50 of 50,000 rows"],
  "lost-block": ["done", "done", "10 rows"],
})) {
  test(`the scenario ${scenario} runs to its result`, async () => {
    await page.goto(`${origin}/?${scenario}#scenario=${scenario}`); // With a new query, it is a new page.
    await page.evaluate(() => {
      const speed = document.querySelector("#speed");
      speed.value = speed.max;
      speed.dispatchEvent(new Event("input"));
    });
    assert.deepEqual(await outcome(), expected);
  });
}

test("a visitor's file is totalled", async () => {
  await page.goto(`${origin}/#scenario=own-data`);
  await page.setInputFiles("#file-input", fileWith("trips.csv", TRIPS));
  await page.click("[data-recipe=Totals]");
  assert.deepEqual(await outcome(), ["done", "3 rows"]);
  const cells = await page.evaluate(() => [...document.querySelectorAll("#rows td")].map((cell) => cell.textContent));
  assert.deepEqual(cells.slice(0, 3), ["Oslo", "2", "15.0"]);
});
