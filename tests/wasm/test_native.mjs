import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Dovetail, newFolder, ROOT } from "./support.mjs";

const CASES = join(ROOT, "../shared/cases");
const dt = await Dovetail.open({ log: "off" });
const native = (...words) => spawnSync(process.env.DOVETAIL, words, { encoding: "utf8", maxBuffer: 1 << 28 });

test("the shared cases end as in the native build", { skip: !fs.existsSync(CASES) && "no ../shared" }, async (t) => {
  for (const name of fs.readdirSync(CASES).filter((each) => fs.existsSync(join(CASES, each, "job.lua")))) {
    await t.test(name, async () => {
      process.chdir(join(CASES, name));
      const expected = native("job.lua", "--format", "jsonl");
      const plan = native("-e", 'io.write(dofile("job.lua"):plan()) return').stdout;
      const text = new Response(dt.load(plan).stream({ format: "jsonl" })).text();
      if (expected.status === 0) assert.equal(await text, expected.stdout);
      else await assert.rejects(text, (error) => expected.stderr.includes(error.message));
    });
  }
});

test(".dvt files pass both ways, with rows in the same partitions", async () => {
  process.chdir(newFolder());
  const columns = ["id", "id / 7 as part", "'row number ' || id as text"];
  const ours = dt.range(50000).select(columns).repartition(4, "text");
  const theirs = `range(50000):select(${columns.map((column) => `"${column}"`)}):repartition(4, "text")`;
  await ours.write("ours.dvt", { compression: "zlib" });
  assert.equal(native("-e", theirs, "-o", "theirs.dvt").status, 0);
  const readByThem = native("-e", 'read("ours.dvt", {partition = 2}):sort("id")').stdout;
  assert.ok(readByThem.length > 100000);
  for (const input of ["theirs.dvt", new File([fs.readFileSync("theirs.dvt")], "theirs.dvt")]) {
    assert.equal(await new Response(dt.read(input, { partition: 2 }).sort("id").stream()).text(), readByThem);
  }
});
