// A stage, with the state of each of its tasks.
import { brief, html, whole } from "../../../report/draw.mjs";
import { fill, find } from "../dom.js";

/** @import { Stage } from "../../../report/draw.mjs" */

const MOST_TASKS = 256; // As many as the status lists.

/** By their names in the status, and a few more for a task that the status does not list.
 * @type {Record<string, string>} */
const STATES = {
  running: "running",
  ready: "ready",
  input: "waits for rows",
  output: "waits for room",
  memory: "waits for memory",
  storage: "waits for disk",
  pipe: "waits for a pipe",
  host_input: "waits for Lua",
  host_output: "waits to be read",
  function: "waits for Lua",
  waiting: "not started",
  done: "done",
  stopped: "stopped",
  failed: "failed",
};

/** @param {Stage} stage @param {number} index */
const taskOf = (stage, index) => stage.started_tasks?.find(({ task }) => task === index);

/** @param {Stage} stage @param {number} index */
function stateOf(stage, index) {
  if (stage.state === "done") return stage.tasks_done < stage.tasks ? "stopped" : "done";
  if (stage.state === "cancelled") return "stopped";
  if (stage.state !== "running") return stage.state;
  // When one task runs again alone, the output of the others stands.
  const isKept = stage.attempts > 1 && stage.tasks_done === stage.tasks - 1;
  return taskOf(stage, index)?.state ?? (isKept ? "done" : "waiting");
}

/** Nearly every stage computes some columns, which says the least about it.
 * @param {Stage} stage */
const shortName = ({ name }) => name.replaceAll(", compute", "");

export class StageView {
  element = document.createElement("div");
  /** @type {number[]} The tasks that can have made the rows that the stage gave between the last two statuses. */
  senders = [];
  /** @type {Stage | undefined} */
  #last;

  /** @param {Stage} stage */
  constructor({ id, tasks }) {
    const chips = Array.from(
      { length: Math.min(tasks, MOST_TASKS) },
      (_, i) => html`<li><b>Task ${i}</b><span></span></li>`,
    );
    this.element.className = tasks > 32 ? "node packed" : "node";
    fill(
      this.element,
      html`<div class="caption"></div><ul class="parts workers" aria-label="Tasks of stage ${id}">${chips}</ul><p class="census"></p>`,
    );
    this.chips = [...this.element.querySelectorAll("li")];
    this.partCount = this.chips.length;
  }

  /** @param {Stage} stage */
  update(stage) {
    const last = this.#last ?? stage;
    this.#last = stage;
    const started = stage.started_tasks ?? [];
    const fed = started.filter(({ task, rows_in }) => rows_in > (taskOf(last, task)?.rows_in ?? 0));
    const ready = started.filter(({ state }) => state === "ready");
    const finished = started.filter(({ task, state }) => state === "done" && taskOf(last, task)?.state !== "done");
    const unfinished = (last.started_tasks ?? []).filter(({ state }) => state !== "done");
    const senders = [[...fed, ...finished], ready, unfinished].find((some) => some.length > 0) ?? [];
    this.senders = senders.map(({ task }) => task);
    /** @type {Map<string, number>} */
    const counts = new Map();
    this.chips.forEach((chip, index) => {
      const plain = stateOf(stage, index);
      const hasRun = fed.some(({ task }) => task === index) || (ready.length === 1 && stage.cpu_us > last.cpu_us);
      const state = plain === "ready" && hasRun ? "running" : plain;
      counts.set(STATES[state], (counts.get(STATES[state]) ?? 0) + 1);
      if (!fill(find("span", HTMLElement, chip), STATES[state])) return;
      chip.className = `is-${state}`;
      chip.title = `Task ${index}: ${STATES[state]}`;
    });
    const summary = [...counts].map(
      ([state, count]) => `${count} ${count > 1 ? state.replace("waits", "wait") : state}`,
    );
    const others = stage.tasks > MOST_TASKS && `, and ${whole(stage.tasks - MOST_TASKS)} more`;
    fill(find(".census", HTMLElement, this.element), ["Tasks: ", summary.join(", "), others]);
    fill(
      find(".caption", HTMLElement, this.element),
      html`<h4>Stage ${stage.id}${stage.attempts > 1 && html` <em>attempt ${stage.attempts}</em>`}</h4>
        <span class="what" title="${stage.name}">${shortName(stage)}</span>
        <span class="amount">${brief(stage.rows_in)} in, ${brief(stage.rows_out)} out</span>`,
    );
  }
}
