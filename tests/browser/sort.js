// Runs in the browser, as a module of a page or as a worker.
import { Dovetail } from "./node_modules/dovetail-engine/src/index.js";

export { Dovetail };

/** Sorts a file whose keys are a permutation, and counts the rows that are out of place. */
export async function sort(file, memory) {
  const dt = await Dovetail.open({ memory });
  const job = dt.read(file).sort("key").start();
  let [rows, misplaced] = [0, 0];
  try {
    for await (const { columns } of job.batches()) for (const key of columns.key) misplaced += key !== rows++;
  } catch (error) {
    return { failure: error.message };
  }
  return { rows, misplaced, status: job.status() };
}

export async function spillFiles() {
  const folder = await (await navigator.storage.getDirectory()).getDirectoryHandle("dovetail-spill");
  return Array.fromAsync(folder.keys());
}

if (!self.document) self.onmessage = async ({ data }) => self.postMessage(await sort(...data));
