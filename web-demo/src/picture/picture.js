// The live picture of one run, drawn from its job's status alone.
import { counted, html, prose } from "../../../report/draw.mjs";
import { fill, find } from "../dom.js";
import { Flow } from "./flow.js";
import { drawMemory, Spills } from "./gauges.js";

/** @import { Job, Run } from "../run.js" */

/** @param {Run} run @param {boolean} isPaused */
export function stateOf({ hasEnded, failure }, isPaused) {
  if (!hasEnded) return isPaused ? "paused" : "running";
  if (!failure) return "done";
  return failure.code === "cancelled" ? "stopped" : "failed";
}

/** A job whose worker was ended had no time to say so itself.
 * @param {Run} run @param {Job["status"]} status @returns {Job["status"]} */
function settled(run, status) {
  if (!run.hasEnded || status.state !== "running") return status;
  const stages = status.stages?.map((stage) => (stage.state === "running" ? { ...stage, state: "cancelled" } : stage));
  return { ...status, state: "cancelled", stages, spill: { bytes: status.spill?.bytes ?? 0 } };
}

/** @param {Run} run */
function drawEvents({ job, lostIn, wasAskedToLose, hasEnded, failure }) {
  const { warnings = [], adaptive = [] } = job?.status ?? {};
  const isBroken = failure && failure.code !== "cancelled";
  const sequel = hasEnded ? "No task came to want it." : "A task will soon want it.";
  const loss =
    lostIn === undefined
      ? hasEnded && html`<p class="note calm"><strong>No block lost</strong> None was waiting to be read.</p>`
      : html`<p class="note"><strong>Block lost</strong> In exchange ${lostIn}. ${sequel}</p>`;
  const [message, ...excerpt] = failure?.message.split("\n") ?? [];
  return [
    wasAskedToLose && !failure && warnings.length === 0 && loss,
    warnings.map((warning) => html`<p class="note"><strong>Warning</strong> ${prose(warning)}</p>`),
    adaptive.map(
      ({ decision, exchange, detail }) =>
        html`<p class="note calm"><strong>${decision.replaceAll("_", " ")}</strong> Exchange ${exchange}: ${detail}.</p>`,
    ),
    isBroken &&
      html`<p class="note error" role="alert"><strong>Error</strong> ${message}<samp>${excerpt.join("\n")}</samp></p>`,
  ];
}

export class Picture {
  element = document.createElement("article");
  #run;
  #label;
  #flow;
  #spills = new Spills();
  /** @type {Job | undefined} */
  #drawn;

  /** @param {Run} run @param {string} label */
  constructor(run, label) {
    this.#run = run;
    this.#label = label;
    this.element.className = "card picture";
    fill(
      this.element,
      html`<header></header><progress max="1" value="0" aria-label="Progress"></progress>
        <div class="gauges"><div class="memory"></div><div class="disk"></div></div>
        <div class="events"></div><div class="scrolls"><div class="flow"></div></div>`,
    );
    this.#flow = new Flow(this.#part(".flow"));
  }

  /** @param {string} selector */
  #part(selector) {
    return find(selector, HTMLElement, this.element);
  }

  /** @param {boolean} isPaused @param {number} spanMs Until the next update. */
  update(isPaused, spanMs) {
    const run = this.#run;
    const { job } = run;
    const state = stateOf(run, isPaused);
    const { mode, reason, progress = 0, stages = [] } = job?.status ?? {};
    const idle = run.hasEnded ? "The script ran no job." : "The script is running, and has not started a job.";
    const why = stages.length > 0 && reason ? html`<b class="mode">${mode}</b>, because ${prose(reason)}.` : "";
    fill(
      this.#part("header"),
      html`<h3>${this.#label || (job ? `Job ${job.number}` : "Script")}</h3><span class="state ${state}">${state}</span>
        <span class="quiet count">${job && `${Math.floor(100 * progress)}% · ${counted(job.steps, "step")}`}</span>
        <p class="quiet">${job ? why || (run.hasEnded ? "It ended before it had a plan." : "Planning…") : idle}</p>`,
    );
    find("progress", HTMLProgressElement, this.element).value = progress;
    fill(this.#part(".events"), drawEvents(run));
    this.element.classList.toggle("is-blank", !job || (run.hasEnded && stages.length === 0));
    if (!job || (job === this.#drawn && !run.hasEnded)) return;
    if (job.number !== this.#drawn?.number) this.#spills = new Spills();
    this.#drawn = job;
    const status = settled(run, job.status);
    fill(this.#part(".memory"), drawMemory(status));
    fill(this.#part(".disk"), this.#spills.draw(status));
    this.#flow.update(status, spanMs);
  }

  dispose() {
    this.#flow.dispose();
    this.element.remove();
  }
}
