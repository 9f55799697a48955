// Dovetail in a page or a worker: groups, joins, sorts and repartitions more data than fits in memory.
import { browserPlatform } from "./browser.js";
import { openEngine } from "./engine.js";

export { DovetailError } from "./errors.js";

/**
 * @typedef {import("./batches.js").Batch} Batch
 * @typedef {import("./batches.js").Row} Row
 * @typedef {import("./batches.js").Schema} Schema
 * @typedef {import("./dataset.js").Dataset} Dataset
 * @typedef {import("./verbs.js").JoinOptions} JoinOptions
 * @typedef {import("./engine.js").Engine} Engine
 * @typedef {import("./engine.js").OpenOptions} OpenOptions
 * @typedef {import("./verbs.js").ReadOptions} ReadOptions
 * @typedef {import("./inlet.js").Inlet} Inlet
 * @typedef {import("./inputs.js").Input} Input
 * @typedef {import("./job.js").Job} Job
 * @typedef {import("./job.js").JobOptions} JobOptions
 * @typedef {import("./job.js").Status} Status
 * @typedef {import("./job.js").WriteOptions} WriteOptions
 * @typedef {import("./shuffle.js").Shuffle} Shuffle
 * @typedef {import("./strategy.js").Strategy} Strategy
 */

export const Dovetail = {
  /** Starts an engine, with a WebAssembly memory of its own. @param {OpenOptions} [options] */
  open: async (options) => openEngine(await browserPlatform(), options),
};
