// An exchange, with a column for each partition: the rows that it holds when staged, and its queue when pipelined.
import { brief, chart, counted, html, isSkewed, largest, medianOf, steps, whole } from "../../../report/draw.mjs";
import { fill, find } from "../dom.js";

/** @import { Exchange, Stage } from "../../../report/draw.mjs" */
/** @typedef {{ rows: number, all: number, held: number, isFull: boolean, isHot: boolean }} Column Heights are from 0 to 1. */

const HUES = 8; // As many as picture.css has.
const MOST_BINS = 32; // More partitions are drawn as one strip.
const MOST_COLUMNS = 250; // Past that, a column is the largest of some neighbours.
const LEAST_HEIGHT = 0.04;
/** @type {Record<string, string>} */
const PLACEMENTS = { hash: " by hash", range: " by range", round_robin: " in turn" };

/**
 * What is known of how far its producers have come, so that the columns can grow as they fill.
 * @param {Stage} stage
 */
function shareWritten({ state, tasks, tasks_done: done, rows_in: rows, started_tasks: started = [] }) {
  if (state !== "running") return 1;
  const finished = started.find((task) => task.state === "done");
  return Math.min(1, finished?.rows_in ? rows / (finished.rows_in * tasks) : (done + 0.5) / tasks);
}

/** @param {number} height */
const visible = (height) => (height > 0 ? Math.min(1, Math.max(LEAST_HEIGHT, height)) : 0);

/** @param {Exchange} exchange @param {number[]} read @param {Stage} producer @returns {Column[]} For each partition. */
function columnsOf({ partition_rows: rows, partition_queued: queued, queue_limit: limit = 1 }, read, producer) {
  const scale = largest(rows) / (shareWritten(producer) || 1) || 1;
  const median = rows.length > HUES ? medianOf(rows) : 0;
  return rows.map((count, i) => {
    const load = queued ? (queued[i] * rows.length) / limit : 0;
    const [all, held] = queued ? [0, load] : [count / scale, (count - read[i]) / scale];
    return { rows: count, all: visible(all), held: visible(held), isFull: load >= 1, isHot: isSkewed(count, median) };
  });
}

/** @param {Column[]} columns */
function drawStrip(columns) {
  const width = Math.ceil(columns.length / MOST_COLUMNS);
  /** @param {string} kind @param {(column: Column) => number} height */
  function layer(kind, height) {
    const heights = Array.from({ length: Math.ceil(columns.length / width) }, (_, x) =>
      largest(columns.slice(x * width, (x + 1) * width).map(height)),
    );
    return steps(heights, kind);
  }
  const layers = [
    layer("all", ({ all }) => all),
    layer("held", ({ held }) => held),
    layer("skewed", ({ all, held, isHot }) => (isHot ? Math.max(all, held) : 0)),
  ];
  return html`<li>${chart(Math.ceil(columns.length / width), layers, `Rows in each of ${whole(columns.length)} partitions`)}</li>`;
}

/** @param {Exchange} exchange @param {Column[]} columns */
function drawCaption({ id, transport, reason, placement, rows, partition_rows: counts }, columns) {
  const fullCount = columns.filter(({ isFull }) => isFull).length;
  const all = counted(counts.length, transport === "file" ? "partition" : "queue");
  const what =
    fullCount > 0
      ? html`<em>${fullCount} of ${counts.length} full</em>`
      : [all, counts.length > 1 && PLACEMENTS[placement]];
  const skew =
    columns.some(({ isHot }) => isHot) && `The largest is ${whole(largest(counts) / medianOf(counts))}× the median`;
  return html`<h4>Exchange ${id}</h4>
    <span class="what">${what}</span>
    <span class="amount" title="By ${transport}, because ${reason}">${brief(rows)} ${rows === 1 ? "row" : "rows"} · ${transport}</span>
    ${skew && html`<em class="remark">${skew}</em>`}`;
}

export class ExchangeView {
  element = document.createElement("div");
  /** @type {number[]} The rows that each partition got between the last two statuses. */
  written = [];
  /** @type {number[]} And those that it gave. */
  read = [];
  /** @type {{ rows: number[], read: number[] } | undefined} */
  #last;
  /** @type {Column[]} */
  #columns = [];
  #bins;

  /** @param {Exchange} exchange */
  constructor({ id, placement, partition_rows: { length: count } }) {
    this.partCount = count;
    /** Any producer may write to any partition. Otherwise each has an even range of its own. */
    this.isAllToAll = placement !== "task" && placement !== "kept";
    const bins = Array.from(
      { length: count > MOST_BINS ? 0 : count },
      () => html`<li><div class="well"><i></i><i></i></div><span></span></li>`,
    );
    this.element.className = "node hub";
    this.element.classList.toggle("single", count === 1);
    this.element.classList.toggle("crossed", count > 1 && this.isAllToAll);
    const kind = bins.length > 0 ? "bins" : "strip";
    fill(
      this.element,
      html`<div class="caption"></div><ul class="parts ${kind}" aria-label="Partitions of exchange ${id}">${bins}</ul>`,
    );
    this.#bins = [...this.element.querySelectorAll("li")];
  }

  /** @param {number} partition @returns {string} A class. */
  hueOf(partition) {
    if (this.#columns[partition]?.isHot) return "skewed";
    return this.partCount > 1 && this.partCount <= HUES ? `hue-${partition}` : "";
  }

  /**
   * @param {Exchange} exchange
   * @param {Stage} producer
   * @param {Stage | undefined} consumer
   */
  update(exchange, producer, consumer) {
    const rows = exchange.partition_rows;
    const read = exchange.partition_read ?? rows;
    const last = this.#last ?? { rows, read };
    this.#last = { rows, read };
    this.written = rows.map((count, i) => count - last.rows[i]);
    this.read = exchange.partition_read ? read.map((count, i) => count - last.read[i]) : [];
    this.#columns = columnsOf(exchange, read, producer);

    this.element.classList.toggle("queues", exchange.partition_queued !== undefined);
    this.element.classList.toggle("drained", consumer?.state === "done");
    fill(find(".caption", HTMLElement, this.element), drawCaption(exchange, this.#columns));
    if (this.#bins.length === 0) fill(find(".strip", HTMLElement, this.element), drawStrip(this.#columns));
    this.#bins.forEach((bin, partition) => {
      const { rows, all, held, isFull } = this.#columns[partition];
      const [behind, before] = bin.querySelectorAll("i");
      behind.style.scale = `1 ${all}`;
      before.style.scale = `1 ${held}`;
      bin.className = `${this.hueOf(partition)} ${isFull ? "full" : ""}`;
      bin.title = `Partition ${partition}: ${counted(rows, "row")}${isFull ? "; its queue is full" : ""}`;
      fill(find("span", HTMLElement, bin), brief(rows));
    });
  }
}
