// usage: node wasm.mjs PLAN OUTPUT TEMP_DIR
// Runs a saved plan in the npm package. Prints the CPU seconds from opening the engine to the finished file.
import { Dovetail } from "../../zig-out/wasm/src/node.js";

const [plan, output, tempDir] = process.argv.slice(2);
const before = process.cpuUsage();
await (await Dovetail.open({ tempDir })).load(plan).write(output);
const { user, system } = process.cpuUsage(before);
console.log((user + system) / 1e6);
