// A visitor's own files and scripts.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";
import { fileWith, ROOT, TRIPS } from "../wasm/support.mjs";
import { addFile, ending, HOME, press, runScript, SITE, setScript, shownRows, textOf, visit } from "./playground.mjs";
import { downloadBy, dropFile, keepCollectingGarbage, turnIntoFolder } from "./support.mjs";

const OWN_DATA = "#scenario=own-data";
const REQUIRE = 'local dt = require "dovetail"\n';

async function downloadAs(page, label) {
  await page.selectOption("#download-format", { label });
  return downloadBy(page, "#download");
}

test("the whole site is under 1 MB gzipped", () => {
  const files = fs.readdirSync(SITE, { recursive: true }).filter((name) => fs.statSync(join(SITE, name)).isFile());
  assert.ok(files.some((name) => name.endsWith(".wasm")));
  assert.ok(files.reduce((total, name) => total + gzipSync(fs.readFileSync(join(SITE, name))).length, 0) < 1e6);
});

test("a file is detected, totalled, charted and downloaded in each format", async (t) => {
  const page = await visit(t, "");
  await addFile(page, fileWith("fares [1].csv.gz", gzipSync("city;fare\nOslo;10,5\n=1+1;3\nOslo;4,5\n")));
  assert.match((await textOf(page, ".file > p"))[0], /gzip/);
  assert.match((await textOf(page, ".file > p"))[0], /delimiter ";".*decimal comma/);
  assert.deepEqual(await textOf(page, ".columns li"), ["city text", "fare decimal(15,1)"]);
  await press(page, "Run");
  assert.deepEqual(await shownRows(page), [
    ["Oslo", "2", "15.0"],
    ["=1+1", "1", "3.0"],
  ]);
  await press(page, "Chart");
  assert.deepEqual(await page.$$eval(".bars i", (bars) => bars.map((bar) => bar.style.width)), ["100%", "20%"]);
  const csv = "city,n,total\nOslo,2,15.0\n=1+1,1,3.0\n";
  assert.equal(String(await downloadAs(page, "CSV")), csv);
  assert.equal(String(gunzipSync(await downloadAs(page, "CSV, gzipped"))), csv);
  assert.equal(String(await downloadAs(page, "CSV for a spreadsheet")), `\ufeff${csv.replace("=1+1", `"'=1+1"`)}`);
  assert.deepEqual(
    String(await downloadAs(page, "JSON Lines"))
      .trim()
      .split("\n")
      .map(JSON.parse),
    [
      { city: "Oslo", n: 2, total: 15 },
      { city: "=1+1", n: 1, total: 3 },
    ],
  );
});

test("a file several times the memory is sorted, paged to its end and downloaded, and leaves nothing", async (t) => {
  const count = 400000;
  const line = (key) => `${key},"line one of ${key}\nand, ""two"" ${(key * 2654435761).toString(36).repeat(4)}"\n`;
  const csv = (order) => `key,text\n${Array.from({ length: count }, (_, i) => line(order(i))).join("")}`;
  const page = await visit(t, OWN_DATA);
  await addFile(
    page,
    fileWith(
      "big.csv",
      csv((i) => (i * 7919) % count),
    ),
  );
  await page.selectOption("[name=memory]", "8MB");
  await press(page, "Sorted");
  assert.deepEqual(await ending(page), ["done"]);
  assert.match((await textOf(page, ".disk"))[0], /MB spilled/);
  await shownRows(page);
  await page.press("#page", "Control+a");
  await page.keyboard.type("999999");
  await page.keyboard.press("Enter");
  await page.getByText("399,951 to 400,000 of 400,000 rows").waitFor();
  await press(page, "Previous page");
  await page.getByText("399,901 to 399,950").waitFor();
  const [key, text] = (await shownRows(page))[0];
  assert.equal(`${key},"${text.replaceAll('"', '""')}"\n`, line(399900));
  const sorted = csv((i) => i).replace("text", '"text"'); // See docs/writing.md: all of its values need quotes.
  assert.ok(String(await downloadBy(page, "#download")) === sorted);

  await page.reload();
  await page.waitForTimeout(1000);
  await page.reload(); // The browser frees the first page's locks a moment after it has gone.
  await press(page, "Run");
  await ending(page);
  assert.ok((await page.evaluate(() => navigator.storage.estimate())).usage < 5e6);
});

test("the page's own runs are not collected as garbage", async (t) => {
  const page = await visit(t, OWN_DATA);
  await page.evaluate(keepCollectingGarbage);
  const paths = ["a", "b", "c", "d"].map((name) => fileWith(`${name}.csv`, `${name}\n1\n`));
  await page.setInputFiles("#file-input", paths);
  await page.locator(".columns", { hasText: "d int64" }).waitFor();
  assert.deepEqual(await textOf(page, ".columns"), ["a int64", "b int64", "c int64", "d int64"]);
});

test("a dropped folder is refused", async (t) => {
  const page = await visit(t, OWN_DATA);
  await dropFile(page, fileWith("trips", ""), turnIntoFolder);
  await page.getByText("Looking at it").waitFor({ state: "detached" });
  assert.match((await textOf(page, ".file > p"))[0], /cannot read trips: it is a folder/);
});

test("data, names and errors are shown as text", async (t) => {
  const markup = "<img src=x onerror=alert(1)>";
  const page = await visit(t, OWN_DATA);
  await addFile(page, fileWith(`${markup}'".csv`, `"${markup}""'\\",n\n${markup},1\n"",2\n,3\n`));
  await press(page, "Totals");
  assert.deepEqual((await shownRows(page)).map(([name]) => name).sort(), ["", markup, "NULL"]);
  assert.equal((await textOf(page, "#rows thead th"))[1], `${markup}"'\\ text`);
  await press(page, "Chart");
  await page.locator(".bars", { hasText: markup }).waitFor();
  assert.deepEqual(await runScript(page, `print("${markup}") error("${markup}")`), ["failed"]);
  assert.deepEqual(await textOf(page, "#printed, .complaint"), [markup, markup]);
  assert.equal(await page.locator("main img:not(.cm-widgetBuffer)").count(), 0);
});

test("an endless script is stopped, and the next one runs", async (t) => {
  const page = await visit(t, OWN_DATA);
  for (const loop of [
    "while true do pcall(print, 'again') end",
    "dt.range(9):filter(function() print('again') repeat until false end):count()",
  ]) {
    await setScript(page, REQUIRE + loop);
    await press(page, "Run");
    await page.locator("#printed", { hasText: "again" }).waitFor();
    await press(page, "Stop");
    assert.deepEqual(await ending(page), ["stopped"]);
  }
  await runScript(page, `${REQUIRE}return dt.range(2)`);
  assert.deepEqual(await shownRows(page), [["0"], ["1"]]);
});

test("an error is shown at its line", async (t) => {
  const page = await visit(t, OWN_DATA);
  const cases = [
    ["local x = 1\nlocal = 2\nreturn x", "local = 2", /<name> expected/],
    ['return dt.range(3)\n  :filter("idd > 1")\n  :limit(1)', ':filter("idd > 1")', /did you mean "id"/],
    ["return dt.range(3):map(function(row)\n  return row.a.b\nend)", "return row.a.b", /attempt to index a nil value/],
    ['local name = "absent.csv"\nreturn dt.read(name)', 'local name = "absent.csv"', /drop it on this page/],
    ["local rows = dt.range(3)\nrows:limit('x')", "rows:limit('x')", /limit takes a count/],
  ];
  for (const [script, line, message] of cases) {
    assert.deepEqual(await runScript(page, REQUIRE + script), ["failed"]);
    assert.deepEqual(await textOf(page, ".faulty-line"), [line]);
    assert.match((await textOf(page, ".complaint"))[0], message);
  }
});

test("verbs and column names are completed", async (t) => {
  const page = await visit(t, OWN_DATA);
  await addFile(page, fileWith("trips.csv", TRIPS));
  await setScript(page, 'dt.read("trips.csv")');
  for (const [typed, offered] of [
    [":grou", "group_by"],
    ['("cit', "city"],
  ]) {
    await page.keyboard.type(typed);
    await page.locator(".cm-tooltip [aria-selected]", { hasText: offered }).waitFor();
    await page.locator(".cm-tooltip [aria-selected]").click();
  }
  assert.deepEqual(await textOf(page, ".cm-content"), ['dt.read("trips.csv"):group_by("city")']);
});

test("a script has Lua's own files and coroutines, and runs the package's examples", async (t) => {
  const page = await visit(t, OWN_DATA);
  await addFile(page, fileWith("trips.csv", TRIPS));
  const script = `${REQUIRE}local out = assert(io.open("draft", "w"))
for line in io.lines("trips.csv") do out:write(line:upper(), "\\n") end
out:close()
assert(os.rename("draft", "loud.csv"))
print(_VERSION, 7 // 2, 0.1 + 0.2, io.open("absent"))
print(coroutine.wrap(function() return dt.read("*.csv"):count() end)())
local job = dt.read("loud.csv"):start { write = "parts", partition_by = "CITY" }
repeat until job:step(1)
print(#job:report() > 1000)`;
  assert.deepEqual(await runScript(page, script), ["done"]);
  assert.deepEqual(await textOf(page, "#printed"), ["Lua 5.4 3 0.3 nil absent: No such file or directory 44 8 true"]);
  assert.equal(await page.locator("#written li").count(), 4);
  assert.equal(String(await downloadBy(page, "[data-name='loud.csv']")), TRIPS.toUpperCase());

  await press(page, "Remove trips.csv");
  await runScript(page, fs.readFileSync(join(ROOT, "lua/examples/trips.lua"), "utf8"));
  assert.deepEqual((await shownRows(page))[0], ["Oslo", "364", "6532.00", "23"]);
});

test("a shared link restores the script and settings, and waits for Run", async (t) => {
  const script = `${REQUIRE}print(os.execute(), pcall(io.popen, "ls")) -- é & = # %\nreturn dt.range(2)`;
  const author = await visit(t, OWN_DATA);
  await setScript(author, script);
  await author.selectOption("[name=mode]", "pipelined");
  await press(author, "Share");
  await author.locator("#notices .note").waitFor();

  const workers = [];
  const page = await visit(t, author.url().slice(HOME.length), (page) => page.on("worker", (one) => workers.push(one)));
  await page.getByText("Shared script").waitFor();
  assert.equal((await page.locator(".cm-line").allTextContents()).join("\n"), script);
  assert.equal(await page.inputValue("[name=mode]"), "pipelined");
  await page.selectOption("[name=memory]", "16MB");
  assert.deepEqual([await page.locator(".picture").count(), workers.length], [0, 0]);
  await press(page, "Run");
  assert.deepEqual(await shownRows(page), [["0"], ["1"]]);
  assert.deepEqual(await textOf(page, "#printed"), ["false false 'popen' not supported"]);
});

test("without storage it says so, and still spills and gives its result", async (t) => {
  const refuse = () => {
    if (!navigator.storage) return; // A new tab's blank page.
    navigator.storage.getDirectory = () => Promise.reject(new DOMException("refused", "SecurityError"));
  };
  const page = await visit(t, OWN_DATA, (page) => page.addInitScript(refuse));
  await page.getByText("No storage").waitFor();
  await page.selectOption("[name=memory]", "8MB");
  await runScript(page, `${REQUIRE}return dt.range(1000000):sort("id desc")`);
  assert.deepEqual((await shownRows(page))[49], ["999950"]);
  assert.match((await textOf(page, ".disk"))[0], /B spilled/);
});
