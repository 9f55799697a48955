// usage: ./dev bench browser [MEGABYTES]
// Sorts a file in 64MB on a page's main thread, and reports its longest task from Chromium's own trace.
import { statSync } from "node:fs";
import { Dovetail, installPackage } from "../wasm/support.mjs";
import { addSortPage, launch, serve, sortOnPage, writeScrambledFile } from "./support.mjs";

const MIB = 1 << 20;
const ROWS_PER_MEGABYTE = 6500;

const rows = Number(process.argv[2] ?? 1024) * ROWS_PER_MEGABYTE;
const project = installPackage();
addSortPage(project);
const input = await writeScrambledFile(await Dovetail.open(), rows);
const server = await serve(project);
const browser = await launch();
const page = await browser.newPage();
await page.goto(server.origin);
await page.setInputFiles("input", input);

const session = await browser.newCDPSession(page);
const mainThreads = new Set();
const longest = new Map();
session.on("Tracing.dataCollected", ({ value }) => {
  for (const { name, args, pid, tid, dur = 0, tdur = 0 } of value) {
    const thread = `${pid} ${tid}`;
    if (name === "thread_name" && args.name === "CrRendererMain") mainThreads.add(thread);
    const { cpu, wall } = longest.get(thread) ?? { cpu: 0, wall: 0 };
    if (name.endsWith("RunTask")) longest.set(thread, { cpu: Math.max(cpu, tdur), wall: Math.max(wall, dur) });
  }
});
await session.send("Tracing.start", { traceConfig: { includedCategories: ["toplevel"], excludedCategories: ["*"] } });
const result = await sortOnPage(page, "64MB");
await Promise.all([new Promise((done) => session.once("Tracing.tracingComplete", done)), session.send("Tracing.end")]);
await browser.close();
server.close();

if (result.rows !== rows || result.misplaced > 0) throw new Error(`the sort went wrong: ${JSON.stringify(result)}`);
const longestMs = (clock) => Math.max(...[...mainThreads].map((thread) => longest.get(thread)?.[clock] ?? 0)) / 1000;
console.log("browser. Target: no main-thread task above 16 ms, and a heap within 80 MB.");
console.table({
  "file MB": Math.round(statSync(input).size / MIB),
  "spilled MB": Math.round(result.status.spill.bytes / MIB),
  "heap MB": Math.round(result.status.memory.heap / MIB),
  "wall s": result.status.elapsed_us / 1e6,
  "longest task, CPU ms": longestMs("cpu"),
  "longest task, wall ms": longestMs("wall"),
});
