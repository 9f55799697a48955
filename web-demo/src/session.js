// The runs that are on show, one or two side by side, and the pace at which they go.
import { Run } from "./run.js";

/** @import { Variant } from "./settings.js" */

const LONGEST_FRAME_MS = 100; // A page that was hidden does not catch up.
const TRACE_INTERVAL_MS = 500;

export class Session {
  isPaused = false;
  #speed;
  /** @type {Map<Run, { steps: number, traceAt: number }>} What each run is owed, and when its next trace is due. */
  #dues = new Map();

  /**
   * @param {string} script
   * @param {Variant[]} variants
   * @param {Map<string, Blob>} files
   * @param {() => number} speed In steps a second.
   * @param {() => void} onEnd
   */
  constructor(script, variants, files, speed, onEnd) {
    this.script = script;
    this.variants = variants;
    this.#speed = speed;
    /** @param {Run} run */
    const onChange = (run) => (this.hasEnded ? onEnd() : this.#pay(run));
    this.runs = variants.map(({ settings }) => new Run(script, settings, files, onChange));
    for (const run of this.runs) this.#dues.set(run, { steps: 0, traceAt: 0 });
  }

  get hasEnded() {
    return this.runs.every((run) => run.hasEnded);
  }

  /** At full speed each answer brings the next order, so a run goes on while its tab is hidden.
   * @param {Run} run */
  #pay(run) {
    const due = this.#dues.get(run);
    const isUnpaced = this.#speed() === Infinity && !this.isPaused;
    if (!due || !run.isIdle || (!isUnpaced && due.steps < 1)) return;
    // A trace is spelled out within the engine's memory, which would blur a comparison of peaks.
    const trace = this.runs.length === 1 && !document.hidden && (this.isPaused || performance.now() >= due.traceAt);
    if (trace) due.traceAt = performance.now() + TRACE_INTERVAL_MS * (isUnpaced ? 3 : 1);
    run.advance({ ...(isUnpaced ? { ms: run.sliceMs } : { steps: Math.floor(due.steps) }), trace });
    due.steps %= 1;
  }

  /** @param {number} steps @param {number} most */
  #grant(steps, most) {
    for (const [run, due] of this.#dues) {
      due.steps = Math.min(due.steps + steps, most);
      this.#pay(run);
    }
  }

  /** @param {number} ms Since the last frame. */
  passTime(ms) {
    if (this.isPaused) return;
    const perMs = this.#speed() === Infinity ? 0 : this.#speed() / 1000;
    this.#grant(perMs * ms, Math.max(2, perMs * LONGEST_FRAME_MS));
  }

  pause() {
    this.isPaused = true;
    this.#grant(0, 0);
  }

  step() {
    if (!this.isPaused) this.pause();
    this.#grant(1, Infinity);
  }

  loseBlock() {
    for (const run of this.runs) run.loseBlock();
  }

  stop() {
    for (const run of this.runs) run.stop();
  }

  dispose() {
    for (const run of this.runs) run.dispose();
  }
}
