// The frame-time meter: how long the page's last frames took.
import { html, largest, medianOf } from "../../report/draw.mjs";

const KEPT_FRAMES = 48;
const FULL_HEIGHT_MS = 50;

export class FrameMeter {
  /** @type {number[]} */
  #times = [];

  /** @param {number} ms */
  add(ms) {
    this.#times = [...this.#times.slice(1 - KEPT_FRAMES), ms];
  }

  draw() {
    const times = this.#times;
    if (times.length === 0) return "";
    const bars = times.map((ms, x) => `M${x}.5 16v-${(16 * Math.min(1, ms / FULL_HEIGHT_MS)).toFixed(1)}`);
    return html`<svg viewBox="0 0 ${KEPT_FRAMES} 16" role="img" aria-label="Longest frame: ${Math.round(largest(times))} ms">
      <path d="${bars}"/></svg><span>${Math.round(medianOf(times))} ms a frame</span>`;
  }
}
