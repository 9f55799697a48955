// The cases of tests/outputs in Node, and what is Node's own about drafts.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { join, relative } from "node:path";
import { test } from "node:test";
import { Dovetail, fileWith, newFolder, ROOT } from "./support.mjs";

const OPENING = `
  import fs from "node:fs";
  import { Dovetail } from ${JSON.stringify(join(ROOT, "zig-out/wasm/src/node.js"))};
  const [dt, [path, partitionBy]] = [await Dovetail.open(), process.argv.slice(2)];
  const write = (produce) =>
    dt.generate(produce, { schema: "k text, v int64" }).write(path, { partitionBy, mode: "pipelined" });
  const forever = () => new Promise(() => setInterval(() => {}, 1000));`;

/** A shell command that runs the code after that opening. */
const node = (code) => `exec "${process.execPath}" "${fileWith("write.mjs", OPENING + code)}" "$@"`;

const NODE = {
  write: node(
    'await write((emit) => emit("a", 1)).catch((error) => { console.error(error.message); process.exit(1) })',
  ),
  stall: node('await write(() => { fs.writeFileSync("ready", ""); return forever() })'),
};
const command = (code) => `exec "$DOVETAIL" -o "$1" \${2:+--set partition_by=$2} --mode pipelined -e '${code}'`;
const COMMAND = {
  write: command('from { { k = "a", v = 1 } }'),
  stall: command('generate(function() io.open("ready", "w"):close(); while true do end end, { schema = "k text" })'),
};

function shell({ write, stall }, script) {
  const setup = `source "${ROOT}/tests/outputs/prelude.sh"; run_write() { ${write}; }; run_stall() { ${stall}; }`;
  return spawnSync("bash", ["-c", `${setup}\n${script}`], { cwd: newFolder(), encoding: "utf8" });
}

for (const text of fs.readFileSync(join(ROOT, "tests/outputs/cases.txt"), "utf8").split("\n== ").slice(1)) {
  const [, title, needs = "", script, expected] = text.match(/^(.*?)(?: \((needs .*?)\))?\n(.*?\n)--\n(.*)$/s);
  const check = (runner) => (t) => {
    const { status, stdout, stderr } = shell(runner, `${needs}\n${script}`);
    if (status === 77) return t.skip(`it ${needs}`);
    assert.equal(stdout, expected, `${stdout}\n${stderr}`);
  };
  test(title, check(NODE));
  if (!script.includes("-KILL")) continue;
  test(`${title}, with the command's draft`, check({ ...NODE, stall: COMMAND.stall }));
  test(`${title}, with the command's write`, check({ ...NODE, write: COMMAND.write }));
}

test("a signal that the program listens for is left to it, and its exit removes the draft", () => {
  const stall = node(`
    process.once("SIGINT", () => setImmediate(() => {
      console.log(fs.readdirSync(".").filter((name) => name.startsWith(".dovetail")).length);
      process.exit(7);
    }));
    await write(() => { fs.writeFileSync("ready", ""); return forever() })`);
  assert.equal(shell({ ...NODE, stall }, "stall out.csv; kill -INT $!; wait $!; echo $?; ls -A").stdout, "1\n7\n");
});

test("nothing listens for signals once the writes have ended", () => {
  const write = node(`
    await write((emit) => emit("a", process.listenerCount("SIGINT")));
    process.once("beforeExit", () => console.log(process.listenerCount("SIGINT")))`);
  assert.equal(shell({ ...NODE, write }, "write out.csv; cat out.csv").stdout, "0\nk,v\na,1\n");
});

test("without the tools that copy an ACL, the group gets no more than everyone", {
  skip: process.platform !== "linux",
}, () => {
  const script = "touch out.csv; chmod 664 out.csv; PATH=$PWD write out.csv; stat -c %a out.csv";
  assert.equal(shell(NODE, script).stdout, "644\n");
});

test("folders are synced: a draft's before it takes the path's place, and the path's own after", async (t) => {
  const [dt, folder, events] = [await Dovetail.open(), fs.realpathSync(newFolder()), []];
  const { open } = fs.promises;
  t.mock.method(fs.promises, "open", async (path, flags) => {
    const handle = await open(path, flags);
    const name = relative(folder, path).replace(/^\.dovetail[^/]*\/[^/]*/, "draft") || ".";
    const sync = handle.sync.bind(handle);
    const visible = () => fs.readdirSync(folder).filter((each) => !each.startsWith("."));
    return Object.assign(handle, { sync: () => sync().then(() => events.push(`${name}: ${visible()}`)) });
  });
  await dt.range(1).with("id as k").write(join(folder, "out"), { partitionBy: "k" });
  await dt.range(1).write(join(folder, "out.csv"));
  assert.deepEqual(events, ["draft/k=0: ", "draft: ", ".: out", ".: out,out.csv"]);
});
