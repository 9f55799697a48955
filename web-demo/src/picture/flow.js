// The job from top to bottom: stages, the exchanges between them, the wires that join the two, and batches on their way.
// A moving batch stands for rows that the status has counted since it was last drawn.
import { arrange, html, largest } from "../../../report/draw.mjs";
import { fill, find, prefersCalm } from "../dom.js";
import { Batches, curve } from "./batches.js";
import { ExchangeView } from "./exchange.js";
import { StageView } from "./stage.js";

/** @import { Status } from "../../../report/draw.mjs" */
/** @import { Point } from "./batches.js" */
/** @typedef {{ top: number, bottom: number, left: number, pitch: number }} Ports Where wires meet a node's parts. */
/** @typedef {{ view: ExchangeView, from: number, readers: number[] }} Link */

const MOST_WIRES = 72; // Between two nodes.
const MOST_NEW_BATCHES = 8; // For one side of one exchange, at one update.
const ROWS_PER_BATCH = 1024;
const FEW_ROWS = 64;

/** @template T @param {T[]} items @param {number} most @returns {T[]} Evenly spread, with the first and the last. */
function thin(items, most) {
  if (items.length <= most) return items;
  return Array.from({ length: most }, (_, i) => items[Math.round((i * (items.length - 1)) / (most - 1))]);
}

/** @param {number[]} counts Of rows, by partition. @returns {number[]} A partition for each batch to show. */
function batchesOf(counts) {
  const batches = counts.flatMap((rows, partition) =>
    Array(Math.max(0, Math.min(Math.ceil(rows / ROWS_PER_BATCH), 1000))).fill(partition),
  );
  if (batches.length <= MOST_NEW_BATCHES) return batches;
  const [stride, start] = [batches.length / MOST_NEW_BATCHES, Math.random()];
  return Array.from({ length: MOST_NEW_BATCHES }, (_, i) => batches[Math.floor((start + i) * stride)]);
}

export class Flow {
  #element;
  #wires = document.createElement("div");
  #batches = new Batches();
  #shape = "";
  /** @type {Map<number, StageView>} */
  #stages = new Map();
  /** @type {Map<number, Link>} */
  #links = new Map();
  /** @type {Map<StageView | ExchangeView, Ports>} */
  #ports = new Map();
  #resizes = new ResizeObserver(() => requestAnimationFrame(() => this.#drawWires()));

  /** @param {HTMLElement} element */
  constructor(element) {
    this.#element = element;
    this.#wires.className = "wires";
  }

  /** @param {Status} status @param {number} spanMs The time over which to let new batches set out. */
  update({ stages = [], exchanges = [] }, spanMs) {
    const shape = JSON.stringify([
      stages.map(({ id, tasks, reads }) => [id, tasks, reads]),
      exchanges.map(({ id, partition_rows }) => [id, partition_rows.length]),
    ]);
    if (shape !== this.#shape) this.#build(stages, exchanges);
    this.#shape = shape;
    for (const stage of stages) this.#stages.get(stage.id)?.update(stage);
    for (const exchange of exchanges) {
      const link = this.#links.get(exchange.id);
      const [producer, consumer] = [exchange.from, exchange.to].map((id) => stages.find((stage) => stage.id === id));
      if (!link || !producer) continue;
      link.view.update(exchange, producer, consumer);
      if (!prefersCalm() && !document.hidden) this.#sendBatches(link, spanMs);
    }
  }

  /** @param {Required<Status>["stages"]} stages @param {Required<Status>["exchanges"]} exchanges */
  #build(stages, exchanges) {
    const { places } = arrange(stages, new Map(exchanges.map((exchange) => [exchange.id, exchange])));
    this.#stages = new Map(stages.map((stage) => [stage.id, new StageView(stage)]));
    this.#links = new Map(
      exchanges.map((exchange) => {
        const readers = stages.filter(({ reads }) => reads.includes(exchange.id)).map(({ id }) => id);
        return [exchange.id, { view: new ExchangeView(exchange), from: exchange.from, readers }];
      }),
    );
    const depth = largest([...places.values()].map((place) => place.depth));
    const tiers = Array.from({ length: depth + 1 }, () => document.createElement("div"));
    for (const place of [...places.values()].sort((a, b) => a.lane - b.lane)) {
      const branch = document.createElement("div");
      const output = [...this.#links.values()].filter(({ from }) => from === place.stage.id).map(({ view }) => view);
      branch.className = "branch";
      branch.append(...[this.#stages.get(place.stage.id), ...output].flatMap((view) => view?.element ?? []));
      tiers[depth - place.depth].append(branch);
    }
    for (const tier of tiers) tier.className = "tier";
    this.#element.replaceChildren(this.#wires, ...(stages.length > 0 ? tiers : []), this.#batches.element);
    this.#ports.clear();
    this.#resizes.disconnect();
    for (const node of this.#element.querySelectorAll(".node")) this.#resizes.observe(node);
  }

  /** @param {StageView | ExchangeView} view @returns {Ports} */
  #measure({ element: node, partCount }) {
    const parts = find(".parts", HTMLElement, node);
    // Parts that are too narrow for their words keep only their colour, and the caption speaks for them.
    node.classList.toggle("crowded", parts.clientWidth / partCount < (node.classList.contains("hub") ? 38 : 66));
    const [origin, box, row] = [this.#element, node, parts].map((element) => element.getBoundingClientRect());
    const gap = Number.parseFloat(getComputedStyle(parts).columnGap) || 0;
    const [left, pitch] = [row.left - origin.left - gap / 2, (row.width + gap) / partCount];
    return { top: box.top - origin.top, bottom: box.bottom - origin.top, left, pitch };
  }

  #drawWires() {
    const views = [...this.#stages.values(), ...[...this.#links.values()].map(({ view }) => view)];
    this.#ports = new Map(views.map((view) => [view, this.#measure(view)]));
    this.#batches.fit();
    const paths = [...this.#links.values()].flatMap((link) => {
      const partitions = thin([...Array(link.view.partCount).keys()], 24);
      const tasks = thin([...Array(this.#stages.get(link.from)?.partCount).keys()], 8);
      const senders = link.view.isAllToAll ? tasks : [0];
      const inward = thin(partitions, Math.floor(MOST_WIRES / senders.length)).flatMap((partition) =>
        senders.map((task) => this.#routeIn(link, task, partition)),
      );
      const outward = link.readers.flatMap((reader) =>
        partitions.map((partition) => this.#routeOut(link, reader, partition)),
      );
      return [...inward, ...outward].map((route) => route && curve(...route));
    });
    fill(this.#wires, html`<svg aria-hidden="true"><path d="${paths}"/></svg>`);
  }

  /** @param {StageView | ExchangeView | undefined} view @param {number} part @param {"top" | "bottom"} side */
  #port(view, part, side) {
    const ports = view && this.#ports.get(view);
    return (
      ports && { x: Math.round(ports.left + ports.pitch * (Math.min(part, view.partCount - 1) + 0.5)), y: ports[side] }
    );
  }

  /** @param {Link} link @param {number} task @param {number} partition @returns {[Point, Point] | undefined} */
  #routeIn({ view, from }, task, partition) {
    const start = this.#port(
      this.#stages.get(from),
      view.isAllToAll ? task : this.#owner(from, view, partition),
      "bottom",
    );
    const end = this.#port(view, partition, "top");
    return start && end && [start, end];
  }

  /** Each task of a stage has an even range of the partitions.
   * @param {number} stage @param {ExchangeView} view @param {number} partition */
  #owner(stage, view, partition) {
    return Math.ceil(((partition + 1) * (this.#stages.get(stage)?.partCount ?? 1)) / view.partCount) - 1;
  }

  /** @param {Link} link @param {number} reader @param {number} partition @returns {[Point, Point] | undefined} */
  #routeOut({ view }, reader, partition) {
    const start = this.#port(view, partition, "bottom");
    const end = this.#port(this.#stages.get(reader), this.#owner(reader, view, partition), "top");
    return start && end && [start, end];
  }

  /** @param {Link} link @param {number} spanMs */
  #sendBatches(link, spanMs) {
    const { written, read } = link.view;
    const senders = this.#stages.get(link.from)?.senders ?? [];
    /** @param {[Point, Point] | undefined} route @param {number} partition @param {number} rows */
    const send = (route, partition, rows) => {
      if (route) this.#batches.send(route, link.view.hueOf(partition), rows < FEW_ROWS, Math.random() * spanMs);
    };
    for (const partition of batchesOf(written)) {
      const task = senders[Math.floor(Math.random() * senders.length)] ?? 0;
      send(this.#routeIn(link, task, partition), partition, written[partition]);
    }
    for (const partition of batchesOf(read)) {
      const reader = link.readers.find((id) => this.#stages.get(id)?.senders.length) ?? link.readers[0];
      send(this.#routeOut(link, reader, partition), partition, read[partition]);
    }
  }

  dispose() {
    this.#resizes.disconnect();
  }
}
