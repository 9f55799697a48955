// The controls, and the loop that paces and draws the session that they start.
import { html } from "../../report/draw.mjs";
import { Board } from "./board.js";
import { fill, find } from "./dom.js";
import { FrameMeter } from "./frames.js";
import { Session } from "./session.js";

/** @import { Run } from "./run.js" */
/** @import { Variant } from "./settings.js" */

const SPEEDS = [4, 15, 50, 150, 500, 2000, Infinity];
const REDRAW_MS = 110; // Figures that change faster cannot be read.

export class Player {
  /** @type {Session | undefined} */
  #session;
  /** @type {Board | undefined} */
  #board;
  #meter = new FrameMeter();
  #slider = find("#speed", HTMLInputElement);
  #page;

  /**
   * @param {object} page
   * @param {() => { script: string, variants: Variant[], files: Map<string, Blob> }} page.work What Run would run.
   * @param {() => void} page.onClear
   * @param {(run: Run, script: string) => void} page.onEnd
   */
  constructor(page) {
    this.#page = page;
    this.#slider.max = String(SPEEDS.length - 1);
    this.#slider.addEventListener("input", () => this.#drawControls());
    find("#run").addEventListener("click", () => this.#runOrPause());
    find("#stop").addEventListener("click", () => this.#live?.stop());
    find("#step").addEventListener("click", () => {
      (this.#live ?? this.start()).step();
      this.#drawControls();
    });
    find("#lose").addEventListener("click", () => (this.#live ?? this.start()).loseBlock());
  }

  get speed() {
    return SPEEDS[this.#slider.valueAsNumber];
  }

  set speed(stepsASecond) {
    this.#slider.value = String(SPEEDS.indexOf(stepsASecond));
    this.#drawControls();
  }

  get #live() {
    return this.#session?.hasEnded ? undefined : this.#session;
  }

  clear() {
    this.#session?.dispose();
    this.#board?.dispose();
    this.#session = this.#board = undefined;
    fill(find("#pictures"), html`<p class="card empty">Press <b>Run</b>, and the job’s stages appear here.</p>`);
    this.#page.onClear();
    this.#drawControls();
  }

  start() {
    this.clear();
    const { script, variants, files } = this.#page.work();
    const session = new Session(
      script,
      variants,
      files,
      () => this.speed,
      () => {
        this.#draw();
        this.#page.onEnd(board.shownRun, script);
      },
    );
    const board = new Board(session);
    [this.#session, this.#board] = [session, board];
    this.#draw();
    this.#follow(session);
    return session;
  }

  #runOrPause() {
    const session = this.#live;
    if (!session) this.start();
    else if (session.isPaused) session.isPaused = false;
    else session.pause();
    this.#drawControls();
  }

  /** @param {Session} session */
  async #follow(session) {
    const nextFrame = () => new Promise(requestAnimationFrame);
    let drawnAt = 0;
    for (let before = await nextFrame(), now = before; this.#live === session; before = now, now = await nextFrame()) {
      if (now > before) this.#meter.add(now - before);
      session.passTime(now - before);
      if (now < drawnAt + REDRAW_MS) continue;
      drawnAt = now;
      this.#draw();
    }
  }

  #draw() {
    this.#board?.update(REDRAW_MS);
    fill(find("#frames"), this.#meter.draw());
    this.#drawControls();
  }

  #drawControls() {
    const session = this.#live;
    const isPlaying = session?.isPaused === false;
    find("#run .icon").className = `icon ${isPlaying ? "pause" : "play"}`;
    fill(find("#run span"), isPlaying ? "Pause" : session ? "Resume" : "Run");
    find("#stop").ariaDisabled = String(!session);
    const speed = this.speed === Infinity ? "full" : `${this.speed} steps/s`;
    fill(find("#speed-name"), speed);
    this.#slider.ariaValueText = speed;
  }
}
