// Memory against its limit, and the runs that have been spilled to disk.
import { counted, html, largest, size } from "../../../report/draw.mjs";

/** @import { Status } from "../../../report/draw.mjs" */

const LISTED_RUNS = 64; // The most that the status lists.
const MOST_RUNS = 80;

/** @param {number} count */
const runs = (count) => (count < LISTED_RUNS ? counted(count, "run") : `${count}+ runs`);

/** @param {Status} status */
export function drawMemory({ memory, state }) {
  if (!memory) return "";
  const { peak, limit } = memory;
  const used = state === "running" ? memory.used : 0;
  return html`<p><b>Memory</b><span>${state === "running" ? `${size(used)} of ${size(limit)}` : `${size(limit)} limit`}</span></p>
    <div class="gauge" role="meter" aria-label="Memory in use" aria-valuemax="${limit}" aria-valuenow="${used}">
      <i class="peak" style="width:${((100 * peak) / limit).toFixed(1)}%" title="The most that the engine has held, in whole pages"></i>
      <i style="width:${((100 * used) / limit).toFixed(1)}%"></i></div>`;
}

/** Keeps the runs that the status no longer lists, so that they show as read. */
export class Spills {
  /** @type {Map<number, { bytes: number, read: number }>} */
  #runs = new Map();
  #activity = "";

  /** @param {Status} status */
  draw({ spill, state }) {
    const live = new Map(spill?.runs?.map((run) => [run.id, run]));
    const reading = [...live.values()].filter(({ read }) => read > 0).length;
    const isWriting = [...live].some(([id, { bytes }]) => bytes > (this.#runs.get(id)?.bytes ?? 0));
    if (reading > 0) this.#activity = reading > 1 ? `merging ${runs(reading)}` : "reading a run back";
    else if (isWriting || live.size === 0) this.#activity = live.size > 0 ? `${runs(live.size)} on disk` : "";
    for (const [id, run] of this.#runs) if (!live.has(id)) run.read = run.bytes;
    this.#runs = new Map([...new Map([...this.#runs, ...live])].slice(-MOST_RUNS));

    const tallest = largest([...this.#runs.values()].map(({ bytes }) => bytes)) || 1;
    const bars = [...this.#runs.values()].map(
      ({
        bytes,
        read,
      }) => html`<i style="height:${Math.max(12, (100 * bytes) / tallest).toFixed(0)}%" title="${size(bytes)}">
        <i style="height:${(100 - (100 * read) / (bytes || 1)).toFixed(0)}%"></i></i>`,
    );
    const activity = state === "running" && this.#activity && html`<em>${this.#activity}</em> · `;
    return html`<p><b>Disk</b><span>${activity}${spill?.bytes ? `${size(spill.bytes)} spilled` : "nothing spilled"}</span></p>
      <div class="runs" aria-hidden="true">${bars}</div>`;
  }
}
