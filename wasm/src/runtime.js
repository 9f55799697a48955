// An engine in an instance of its own, and the pace that its jobs share: together they hold the thread for one slice
// at a time, and otherwise sleep until something happens.
import { decoderImports } from "./decoders.js";
import { Native } from "./native.js";
import { JobFiles, storageImports } from "./storage.js";
import { zoneImports } from "./zones.js";

/** @import { OpenFile } from "./storage.js" */
/** @import { Job, JobOptions } from "./job.js" */
/** @import { Strategy } from "./strategy.js" */
/**
 * What differs between Node and browsers.
 * @typedef {object} Platform
 * @property {() => Promise<WebAssembly.Module>} compile
 * @property {(callback: () => void) => void} defer Calls back in a new task of the event loop.
 * @property {"file" | "opfs" | "none"} spillStorage
 * @property {(place: string | URL) => string | URL} locate Gives a path, or a URL to fetch.
 * @property {(path: string, wake: () => void) => OpenFile} openToRead
 * @property {(path: string, wake: () => void, native: Native) => OpenFile} openToReplace
 * @property {(path: string, wake: () => void, native: Native) => OpenFile} openFolder
 * @property {(folder: string, wake: () => void) => OpenFile} openScratch
 * @property {(pattern: string, matches: (part: string, name: string) => boolean) => Iterable<string>} list
 * @property {(path: string) => void} makeFolder
 * @property {(path: string) => undefined} remove
 */

const SLICE_MS = 5;
const LOG_WARNING = 1;

export class Runtime {
  native = /** @type {Native} */ (/** @type {unknown} */ (undefined));
  /** The dt_engine, or 0 once it is closed. */
  engine = 0;
  files = new JobFiles();
  /** @type {Set<Job>} */
  jobs = new Set();
  /** @type {Set<string>} The names that inputs have in the plans of cached datasets. */
  cachedNames = new Set();
  /** @type {{ onProgress?: JobOptions["onProgress"], strategy?: Strategy }} Those that the core cannot keep. */
  defaults = {};
  /** @type {Map<number, Strategy>} The named ones, by handle. */
  strategies = new Map();
  hasPools = false;
  lastHandle = 0;
  /** @type {(() => void)[]} */
  #sleepers = [];
  /** @type {Set<number>} The jobs that wait for nothing but their next slice. */
  #contenders = new Set();
  #sliceEnd = 0;
  #hasAlarm = false;

  /** @param {Platform} platform */
  constructor(platform) {
    this.platform = platform;
  }

  /** @param {WebAssembly.Module} module */
  async start(module) {
    /** @type {(context: number, level: number, at: number, size: number) => void} */
    const log = (_, level, at, size) =>
      console[level === LOG_WARNING ? "warn" : "info"](`dovetail: ${this.native.text(at, size)}`);
    const instance = await WebAssembly.instantiate(module, {
      host: {
        ...storageImports(this),
        ...decoderImports(this),
        ...zoneImports(this),
        now_ms: () => performance.now(),
        date_ms: () => Date.now(),
        log,
      },
      env: { emscripten_notify_memory_growth: () => this.native.noteGrowth() },
    });
    const native = new Native(instance);
    this.native = native;
    this.engine = native.make("dt_engine_new", 0, native.c.dt_wasm_host());
  }

  /** What remains of the slice. Work goes on only while it is positive. */
  msLeft() {
    return this.#sliceEnd - performance.now();
  }

  /** Lets the event loop turn, and starts a new slice. */
  async breathe() {
    await new Promise((resolve) => this.platform.defer(() => resolve(undefined)));
    this.#sliceEnd = performance.now() + SLICE_MS;
  }

  /**
   * Breathes until the pools give this job its turn. Without pools, jobs take equal turns.
   * @param {number} job
   */
  async awaitTurn(job) {
    this.#contenders.add(job);
    do await this.breathe();
    while (this.hasPools && this.#contenders.has(job) && this.#choose() !== job);
    this.#contenders.delete(job);
  }

  /** @param {number} job It is about to be freed. */
  withdraw(job) {
    this.#contenders.delete(job);
  }

  #choose() {
    const { native } = this;
    const jobs = [...this.#contenders];
    return jobs[native.c.dt_job_choose(native.lendWords(jobs), jobs.length)];
  }

  /** @returns {Promise<void>} */
  sleep() {
    return new Promise((resolve) => this.#sleepers.push(resolve));
  }

  /** @param {number} ms */
  wakeAfter(ms) {
    if (this.#hasAlarm) return;
    this.#hasAlarm = true;
    setTimeout(() => {
      this.#hasAlarm = false;
      this.wake();
    }, ms);
  }

  wake = () => {
    for (const sleeper of this.#sleepers.splice(0)) sleeper();
  };
}
