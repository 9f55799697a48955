// All that the page shows of a session but its result: figures, pictures, printed output, the timeline and the plan.
import { drawExchange, drawTimeline, duration, html, size, sum, whole } from "../../report/draw.mjs";
import { download, fill, find } from "./dom.js";
import { Picture } from "./picture/picture.js";

/** @import { Job, Run } from "./run.js" */
/** @import { Session } from "./session.js" */

const MOST_LISTED_FILES = 200;

/** Times are the engine's own: its clock stands still while the page holds it back.
 * @type {Record<string, (job: Job) => string | undefined>} */
const FIGURES = {
  "First row": ({ firstRowMs }) => (firstRowMs === undefined ? undefined : duration(firstRowMs * 1000)),
  "Total time": ({ status }) => duration(status.elapsed_us ?? 0),
  "Peak memory": ({ status }) => status.memory && size(status.memory.peak),
  "Rows shuffled": ({ status }) => whole(sum(status.exchanges?.map(({ rows }) => rows) ?? [])),
};

/** @param {Session} session */
function drawScore({ runs, variants }) {
  const isPair = runs.length > 1;
  const heads = Object.keys(FIGURES).map((name) => html`<th scope="col">${name}</th>`);
  const rows = runs.map(({ job }, i) => {
    const cells = Object.values(FIGURES).map((figure) => html`<td>${(job && figure(job)) ?? "–"}</td>`);
    return html`<tr>${isPair && html`<th scope="row">${variants[i].label}</th>`}${cells}</tr>`;
  });
  return html`<table class="card ${isPair && "pair"}" title="Times leave out pauses and slow motion">
    <thead><tr>${isPair && html`<td></td>`}${heads}</tr></thead><tbody>${rows}</tbody></table>`;
}

/** @param {string} title @param {string} label @param {boolean} isOpen */
const drawFold = (title, label, isOpen) =>
  html`<details class="card fold" ${isOpen && "open"}><summary><h2>${title} <span class="quiet">${label}</span></h2></summary>
    <div></div></details>`;

export class Board {
  #session;
  #pictures;
  /** @type {Map<Run, unknown>} */
  #drawnTraces = new Map();

  /** @param {Session} session */
  constructor(session) {
    this.#session = session;
    const { runs, variants } = session;
    this.#pictures = runs.map((run, i) => new Picture(run, variants[i].label));
    fill(find("#pictures"), "");
    find("#pictures").append(...this.#pictures.map(({ element }) => element));
    fill(
      find("#details"),
      variants.map(
        ({ label }) =>
          html`<div hidden>${drawFold("Timeline", label, true)}${drawFold("Plan and exchanges", label, false)}</div>`,
      ),
    );
    find("#written").onclick = ({ target }) => {
      const name = /** @type {Element} */ (target).closest("button")?.dataset.name ?? "";
      const file = this.shownRun.written.get(name);
      if (!file) return;
      this.shownRun.isPinned = true;
      download(file, name.replace(/^\/+/, "").replaceAll("/", "-"));
    };
  }

  /** The one whose result and output are shown. */
  get shownRun() {
    const { runs } = this.#session;
    return runs.filter((run) => !run.failure).at(-1) ?? runs[0];
  }

  /** @param {number} spanMs Until the next update. */
  update(spanMs) {
    fill(find("#score"), drawScore(this.#session));
    for (const picture of this.#pictures) picture.update(this.#session.isPaused, spanMs);
    this.#session.runs.forEach((run, i) => {
      this.#drawDetails(run, /** @type {HTMLElement} */ (find("#details").children[i]));
    });
    this.#drawOutput(this.shownRun);
  }

  /** @param {Run} run @param {HTMLElement} folds */
  #drawDetails(run, folds) {
    const { trace, plan, status } = run.job ?? {};
    if (!trace || !status?.stages?.length || trace === this.#drawnTraces.get(run)) return;
    this.#drawnTraces.set(run, trace);
    const [timeline, rest] = folds.querySelectorAll(".fold > div");
    const { stages, exchanges = [] } = status;
    folds.hidden = false;
    const openings = [...timeline.querySelectorAll("details")].map(({ open }) => open);
    fill(timeline, trace.otherData.end_us > 0 && drawTimeline(trace));
    timeline.querySelectorAll("details").forEach((lane, i) => {
      lane.open = openings[i] ?? false;
    });
    fill(
      rest,
      html`${plan && html`<pre class="panel">${plan}</pre>`}${exchanges.map((exchange) => drawExchange(exchange, stages))}`,
    );
  }

  /** @param {Run} run */
  #drawOutput({ printed, written }) {
    find("#output").hidden = !printed && written.size === 0;
    fill(find("#printed"), printed);
    const files = [...written].slice(0, MOST_LISTED_FILES).map(
      ([name, file]) => html`<li><code>${name}</code><span class="quiet">${size(file.size)}</span>
        <button type="button" data-name="${name}" aria-label="Download ${name}"><i class="icon download"></i>Download</button></li>`,
    );
    const more = written.size - files.length;
    fill(find("#written"), [files, more > 0 && html`<li class="quiet">${whole(more)} more are not listed.</li>`]);
  }

  dispose() {
    for (const picture of this.#pictures) picture.dispose();
    for (const part of ["#score", "#details"]) fill(find(part), "");
    find("#output").hidden = true;
  }
}
