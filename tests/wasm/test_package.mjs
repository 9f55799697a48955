import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { blocksOf, installPackage, TRIPS } from "./support.mjs";

const project = installPackage();

test("the packed tarball runs the main job from standard input to standard output, and then exits", () => {
  const script = `
    import { Dovetail } from "dovetail-engine";
    const dt = await Dovetail.open({ memory: "64MB" });
    await dt.read("-").groupBy("city").agg("count(*) as n").sort("n desc").limit(1).write("-");`;
  fs.writeFileSync(join(project, "main.js"), script);
  assert.equal(execFileSync("node", ["main.js"], { cwd: project, input: TRIPS, encoding: "utf8" }), "city,n\nOslo,2\n");
});

test("it has declarations and no dependency", () => {
  const installed = join(project, "node_modules");
  assert.deepEqual(
    fs.readdirSync(installed).filter((name) => !name.startsWith(".")),
    ["dovetail-engine"],
  );
  assert.match(
    fs.readFileSync(join(installed, "dovetail-engine/types/dataset.d.ts"), "utf8"),
    /groupBy\(.*\): Grouped/,
  );
});

// The one that needs a page is run by tests/browser/test_vite.mjs.
test("the manual's examples print what it says", () => {
  const blocks = [...blocksOf("docs/javascript.md"), ...blocksOf("wasm/README.md")];
  const examples = blocks.filter(({ language, isForPage }) => language === "js" && !isForPage);
  assert.ok(examples.length > 0);
  for (const example of examples) {
    fs.writeFileSync(join(project, "example.js"), example.code);
    const printed = execFileSync("node", ["example.js"], { cwd: project, encoding: "utf8" });
    assert.equal(printed, blocks[blocks.indexOf(example) + 1].code);
  }
});
