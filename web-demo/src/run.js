// One script at work in a worker of its own, and all that is known of it so far.
import { messageOf } from "../../wasm/src/errors.js";
import { removeLeftovers } from "../../wasm/src/spill-folder.js";
import { removeOldResults, reserveResults } from "./results-folder.js";
import { SOURCES } from "./sources.js";

/** @import { Status, Trace } from "../../report/draw.mjs" */
/**
 * @typedef {{ steps?: number, ms?: number, trace?: boolean }} Order See lua/driver.lua.
 * @typedef {{ code: string, message: string, line?: number }} Failure
 * @typedef {{ number: number, steps: number, firstRowMs?: number, plan?: string, status: Status, trace?: Trace }} Job
 */

const RESULT_PATH = "/result.csv";
const GRACE_MS = 800; // For a cancelled job to end by itself.
const WORKER_EXIT_MS = 5000;
const [SHORTEST_SLICE_MS, LONGEST_SLICE_MS] = [50, 250];

async function compile() {
  const response = await fetch(new URL("../../zig-out/demo/playground.wasm", import.meta.url));
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

/** @returns {Promise<boolean>} Whether the page has storage. */
function tidyStorage() {
  return Promise.all([removeOldResults(), removeLeftovers()]).then(
    () => true,
    () => false,
  );
}

const compiled = compile();
compiled.catch(() => {}); // Each run reports it.
export const hasStorage = tidyStorage();

/**
 * Firefox collects a worker that is waiting for storage if nothing refers to it, and its run would then never end.
 * @type {Set<Run>}
 */
const unended = new Set();

export class Run {
  /** @type {Job | undefined} The one that was last stepped. */
  job;
  /** @type {Failure | undefined} */
  failure;
  /** @type {Blob | undefined} The dataset that the script returned, as CSV. */
  result;
  /** @type {Map<string, Blob>} The other files that it wrote. */
  written = new Map();
  /** @type {number | undefined} The exchange that has lost a block on purpose. */
  lostIn;
  wasAskedToLose = false;
  printed = "";
  hasEnded = false;
  /** It waits for its next order. */
  isIdle = false;
  /** A download may be reading its files, so they stay for as long as the tab does. */
  isPinned = false;

  #worker = new Worker(new URL("./worker/main.js", import.meta.url), { type: "module" });
  #reserved = hasStorage.then((has) => (has ? reserveResults() : undefined));
  /** @type {{ lose?: boolean, cancel?: boolean }} For the next order. */
  #wishes = {};
  #onChange;

  /**
   * @param {string} script
   * @param {Record<string, string>} settings Engine and job options, as the command's `--set` takes them.
   * @param {Map<string, Blob>} files
   * @param {(run: Run) => void} onChange
   */
  constructor(script, settings, files, onChange) {
    unended.add(this);
    this.#onChange = onChange;
    this.#worker.onmessage = ({ data }) => this.#hear(data.kind, data.value);
    this.#worker.onerror = () => this.#abort("io_error", "the engine's worker did not load; reload the page");
    const request = JSON.stringify({ settings: { log: "off", trace: "true", ...settings }, output: RESULT_PATH });
    /** @type {[string, Blob | string][]} */
    const named = [...files, ...SOURCES, ["script.lua", script]];
    Promise.all([compiled, this.#reserved]).then(
      ([module, results]) => this.#worker.postMessage({ module, files: named, results: results?.name, request }),
      (thrown) => this.#abort("io_error", `the engine did not load: ${messageOf(thrown)}`),
    );
  }

  /**
   * @param {string} kind
   * @param {any} value
   */
  #hear(kind, value) {
    if (this.hasEnded) return;
    if (kind === "job") {
      const [facts, status, trace] = JSON.parse(value);
      this.job = {
        ...facts,
        status,
        trace: trace ?? (facts.number === this.job?.number ? this.job?.trace : undefined),
      };
    }
    if (kind === "print") this.printed += value;
    if (kind === "lost") this.lostIn = Number(value);
    if (kind === "failure") this.failure = JSON.parse(value);
    if (kind === "crash") this.failure = { code: "crash", message: value };
    if (kind === "idle") this.isIdle = true;
    if (kind === "end") {
      this.written = value;
      this.result = this.written.get(RESULT_PATH);
      this.written.delete(RESULT_PATH);
      this.#end(false);
    }
    if (this.#wishes.cancel) this.advance({ ms: this.sliceMs });
    this.#onChange(this);
  }

  /** @param {boolean} isCutShort Its files are then still open, until the browser has ended the worker. */
  #end(isCutShort) {
    if (isCutShort) setTimeout(tidyStorage, WORKER_EXIT_MS);
    this.#worker.terminate();
    unended.delete(this);
    this.hasEnded = true;
    this.isIdle = false;
  }

  /**
   * @param {string} code
   * @param {string} message
   */
  #abort(code, message) {
    if (this.hasEnded) return;
    this.failure = { code, message };
    this.#end(true);
    this.#onChange(this);
  }

  /** @param {Order} order Is ignored unless the run is idle. */
  advance(order) {
    if (!this.isIdle) return;
    this.isIdle = false;
    this.#worker.postMessage(JSON.stringify({ ...order, ...this.#wishes }));
    delete this.#wishes.lose;
  }

  /** At the first moment that there is one. */
  loseBlock() {
    if (this.hasEnded) return;
    this.#wishes.lose = this.wasAskedToLose = true;
  }

  /** Cancels its job in good order, or ends the worker if the script does not come back from its own code. */
  stop() {
    this.#wishes.cancel = true;
    this.advance({ ms: this.sliceMs });
    setTimeout(() => this.#abort("cancelled", "the script was stopped"), GRACE_MS);
  }

  /** Ends it without a word, and gives up its files. */
  async dispose() {
    this.#end(!this.hasEnded);
    if (this.isPinned) return;
    await (await this.#reserved)?.release();
    await tidyStorage();
  }

  /** How long it works on one order at full speed. A long job waits for the page less often. */
  get sliceMs() {
    const elapsedMs = (this.job?.status.elapsed_us ?? 0) / 1000;
    return Math.min(Math.max(elapsedMs / 10, SHORTEST_SLICE_MS), LONGEST_SLICE_MS);
  }

  /** @returns {number} The rows that its last job has given. */
  get rowCount() {
    return this.job?.status.stages?.at(-1)?.rows_out ?? 0;
  }
}

/**
 * Runs a script of the page's own at full speed. The caller disposes of the run.
 * @param {string} script
 * @param {Map<string, Blob>} files
 * @returns {Promise<Run>}
 */
export function runToEnd(script, files) {
  return new Promise((resolve) => {
    new Run(script, { memory: "256MB" }, files, (run) =>
      run.hasEnded ? resolve(run) : run.advance({ ms: run.sliceMs }),
    );
  });
}
