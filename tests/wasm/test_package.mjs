import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { installPackage, TRIPS } from "./support.mjs";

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
