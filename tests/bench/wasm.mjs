// usage: node wasm.mjs PLAN OUTPUT TEMP_DIR RUNS
// Runs a saved plan in the npm package. Prints the CPU seconds from opening the engine to the finished file, and then
// those of each further run, for which Node has compiled the module.
import { Dovetail } from "../../zig-out/wasm/src/node.js";

const [plan, output, tempDir, runs] = process.argv.slice(2);
const seconds = [];
for (let run = 0; run < Number(runs); run++) {
  const before = process.cpuUsage();
  await (await Dovetail.open({ tempDir })).load(plan).write(output);
  const { user, system } = process.cpuUsage(before);
  seconds.push((user + system) / 1e6);
}
console.log(...seconds);
