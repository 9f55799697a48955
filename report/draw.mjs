// Draws a job from its status, plan and trace, which docs/status.md describes. It makes HTML for style.css and touches
// no DOM. All markup comes from the `html` tag, which escapes every value, so a user's text stays text.
// The report needs only `drawReport`. The playground draws with the other exports too.

/**
 * @typedef {{ id: number, name: string, state: string, group: number, tasks: number, reads: number[],
 *   rows_in: number, rows_out: number, cpu_us: number, tasks_done: number, attempts: number,
 *   started_tasks?: { task: number, state: string, rows_in: number }[] }} Stage
 * @typedef {{ id: number, from: number, to: number, transport: string, reason: string, rows: number,
 *   partition_rows: number[], bytes?: number, deadlocks_broken: number, partition_read?: number[],
 *   partition_queued?: number[], queue_limit?: number, placement: string }} Exchange
 * @typedef {{ state: string, error?: string, mode?: string, reason?: string, elapsed_us?: number, warnings?: string[],
 *   memory?: { limit: number, used: number, peak: number }, steps?: { count: number, longest_us: number },
 *   spill?: { bytes: number, runs?: { id: number, bytes: number, read: number }[] }, progress?: number,
 *   stages?: Stage[], exchanges?: Exchange[], adaptive?: { decision: string, exchange: number, detail: string }[]
 * }} Status
 * @typedef {{ ph: string, name: string, tid: number, ts: number, dur: number, args: Record<string, any> }} TraceEvent
 * @typedef {{ traceEvents: TraceEvent[], otherData: { end_us: number, grain_us: number } }} Trace
 * @typedef {{ status: Status, explain?: string | null, trace?: Trace | null, title?: string }} Job
 * @typedef {{ label: string, detail: string, events: TraceEvent[], tasks: Lane[] }} Lane
 */

// ---- Markup and figures ----

class Markup {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }
}

/** @param {unknown} value @returns {string} */
export function spell(value) {
  if (value instanceof Markup) return value.text;
  if (Array.isArray(value)) return value.map(spell).join("");
  if (value === undefined || value === null || value === false) return "";
  return String(value).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** @param {TemplateStringsArray} parts @param {unknown[]} values */
export const html = (parts, ...values) =>
  new Markup(parts.reduce((text, part, i) => text + spell(values[i - 1]) + part));

/** @param {number[]} values */
export const sum = (values) => values.reduce((a, b) => a + b, 0);
/** @param {number[]} values */
export const largest = (values) => values.reduce((a, b) => Math.max(a, b), 0);
export const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 }).format;
export const brief = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 }).format;
/** @param {number} value */
const rounded = (value) => (value >= 100 ? whole(value) : String(Number(value.toPrecision(3))));
/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
/** @param {number} us */
export const duration = (us) =>
  us < 999.5 ? `${whole(us)} µs` : us < 999500 ? `${rounded(us / 1e3)} ms` : `${rounded(us / 1e6)} s`;

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${rounded(bytes / 1024 ** power)} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

/** The engine's own sentences put names in backquotes.
 * @param {string} text */
export const prose = (text) => text.split("`").map((part, i) => (i % 2 ? html`<code>${part}</code>` : part));

/** @param {string} title @param {unknown} body @param {unknown} [aside] */
const section = (title, body, aside) => html`<section><header><h2>${title}</h2>${aside}</header>${body}</section>`;

/** The area under even steps, on a chart that is one unit wide for each and 100 high.
 * @param {number[]} heights From 0 to 1.
 * @param {string} kind */
export function steps(heights, kind) {
  const levels = heights.map((height) => Math.round(100 - 100 * height));
  const outline = levels.map((level, x) => (level === (levels[x - 1] ?? 100) ? "" : `H${x}V${level}`)).join("");
  return outline && html`<path class="${kind}" d="M0 100${outline}H${levels.length}V100Z"/>`;
}

/** @param {number} width @param {unknown} shapes @param {string} description */
export const chart = (width, shapes, description) =>
  html`<svg class="chart" viewBox="0 0 ${width} 100" preserveAspectRatio="none" role="img">
    <title>${description}</title>${shapes}</svg>`;

// ---- Summary ----

/** @param {Job} job */
function drawSummary({ status, title }) {
  const { memory, stages = [] } = status;
  const figures = memory && [
    ["Elapsed", duration(status.elapsed_us ?? 0), `longest step ${duration(status.steps?.longest_us ?? 0)}`],
    ["Rows out", whole(stages.at(-1)?.rows_out ?? 0), `from ${counted(stages.length, "stage")}`],
    ["Peak memory", size(memory.peak), `of ${size(memory.limit)}`],
    [
      "Spilled",
      status.spill?.bytes ? size(status.spill.bytes) : "None",
      status.spill?.bytes ? "to disk" : "all in memory",
    ],
  ];
  return html`<header class="top">
      <h1>Dovetail job <span class="state ${status.state}">${status.state}</span></h1>
      ${title && html`<p class="source"><code>${title}</code></p>`}
      ${status.reason && html`<p>The mode is <strong>${status.mode}</strong>, because ${prose(status.reason)}.</p>`}
    </header>
    ${status.error && html`<p class="note error"><strong>Error</strong> ${status.error}</p>`}
    ${status.warnings?.map((warning) => html`<p class="note"><strong>Warning</strong> ${warning}</p>`)}
    ${
      figures &&
      html`<dl class="figures">${figures.map(
        ([name, value, aside]) => html`<div><dt>${name}</dt><dd>${value}</dd><dd class="quiet">${aside}</dd></div>`,
      )}</dl>`
    }`;
}

// ---- The stage graph ----

/** A short plan runs across the page, and a long one down it. `gap` is for the edges. */
const ACROSS = { width: 204, height: 104, gap: 86 };
const DOWN = { width: 248, height: 84, gap: 62 };
const MOST_CARDS_ACROSS = 4;

/** Each stage's distance from the last one, and its place among its neighbours.
 * @param {Stage[]} stages Producers first.
 * @param {Map<number, Exchange>} exchanges */
export function arrange(stages, exchanges) {
  const places = new Map(stages.map((stage) => [stage.id, { stage, depth: 0, lane: -1 }]));
  /** @param {Stage} stage */
  const feeders = (stage) => stage.reads.flatMap((id) => places.get(exchanges.get(id)?.from ?? -1) ?? []);
  const fromLast = [...places.values()].reverse();
  for (const { stage, depth } of fromLast) {
    for (const feeder of feeders(stage)) feeder.depth = Math.max(feeder.depth, depth + 1);
  }
  let laneCount = 0;
  /** @param {{ stage: Stage, lane: number }} place @returns {number[]} */
  const settle = (place) => {
    if (place.lane >= 0) return [];
    const lanes = feeders(place.stage)
      .sort((a, b) => a.stage.id - b.stage.id)
      .flatMap(settle);
    place.lane = lanes.length ? sum(lanes) / lanes.length : laneCount++;
    return [place.lane];
  };
  fromLast.forEach(settle);
  return { places, laneCount, depth: largest(fromLast.map((place) => place.depth)) };
}

/** @param {Stage} stage @param {number[]} corner @param {typeof ACROSS} card @param {number} totalUs */
const drawStage = (stage, [x, y], card, totalUs) =>
  html`<div class="stage ${stage.state}" title="${stage.name}"
      style="left:${x}px;top:${y}px;width:${card.width}px;height:${card.height}px">
    <p><strong>Stage ${stage.id}</strong>
      <span class="quiet">${stage.state === "done" ? counted(stage.tasks, "task") : stage.state}</span></p>
    <p class="name">${stage.name}</p>
    <p class="quiet"><span>${brief(stage.rows_in)} → ${brief(stage.rows_out)} rows</span>${duration(stage.cpu_us)}</p>
    <i style="width:${((100 * stage.cpu_us) / (totalUs || 1)).toFixed(1)}%"></i>
  </div>`;

/** @param {Exchange} exchange @param {number[]} from @param {number[]} to @param {boolean} across
 * @param {boolean} isNamed Only one of an exchange's edges is. */
function drawEdge(exchange, from, to, across, isNamed) {
  const { width, height } = across ? ACROSS : DOWN;
  const [x0, y0] = across ? [from[0] + width, from[1] + height / 2] : [from[0] + width / 2, from[1] + height];
  const [x1, y1] = across ? [to[0] - 6, to[1] + height / 2] : [to[0] + width / 2, to[1] - 6];
  const path = across
    ? `M${x0} ${y0}H${x1 - 20}C${x1 - 4} ${y0} ${x1 - 18} ${y1} ${x1} ${y1}`
    : `M${x0} ${y0}V${y1 - 22}C${x0} ${y1 - 4} ${x1} ${y1 - 20} ${x1} ${y1}`;
  const head = across ? `M${x1} ${y1 - 4}l6 4l-6 4z` : `M${x1 - 4} ${y1}l4 6l4 -6z`;
  const name = html`<text x="${x0 + 6}" y="${across ? y0 - 8 : y0 + 16}">exchange ${exchange.id}</text>
    <text class="transport" x="${x0 + 6}" y="${across ? y0 + 16 : y0 + 30}">${exchange.transport}</text>`;
  return html`<path class="edge ${exchange.transport}" d="${path}"/><path class="head" d="${head}"/>${isNamed && name}`;
}

/** @param {Status} status */
function drawGraph({ stages = [], exchanges = [] }) {
  const byId = new Map(exchanges.map((exchange) => [exchange.id, exchange]));
  const { places, laneCount, depth } = arrange(stages, byId);
  const across = depth < MOST_CARDS_ACROSS;
  const card = across ? ACROSS : DOWN;
  /** @param {{ depth: number, lane: number }} place */
  const corner = (place) =>
    across
      ? [(depth - place.depth) * (card.width + card.gap + (depth < 3 ? 40 : 0)), place.lane * (card.height + 20)]
      : [place.lane * (card.width + 20), (depth - place.depth) * (card.height + card.gap)];
  const edges = [...places.values()].flatMap((to) =>
    to.stage.reads.map((id) => {
      const exchange = byId.get(id);
      const from = exchange && places.get(exchange.from);
      return from && drawEdge(exchange, corner(from), corner(to), across, exchange.to === to.stage.id);
    }),
  );
  const [right, bottom] = corner({ depth: 0, lane: laneCount - 1 });
  const totalUs = sum(stages.map((stage) => stage.cpu_us));
  return html`<div class="panel scrolls">
    <div class="graph ${!across && "down"}" style="width:${right + card.width}px;height:${bottom + card.height}px">
      <svg>${edges}</svg>${[...places.values()].map((place) => drawStage(place.stage, corner(place), card, totalUs))}
    </div></div>`;
}

// ---- The timeline ----

/** By their names in the trace, from the bottom of a lane up. */
const STATES = new Map([
  ["running", "running"],
  ["spilling", "spilling"],
  ["wait memory", "waits for memory"],
  ["wait storage", "waits for storage"],
  ["wait pipe", "waits for a pipe"],
  ["wait host_input", "waits for the host"],
  ["wait host_output", "waits to be polled"],
  ["wait function", "waits for a function"],
  ["wait output", "waits for a consumer"],
  ["wait input", "waits for a producer"],
  ["ready", "ready to run"],
]);
const MOST_COLUMNS = 200;

/** @param {string} state */
const isBusy = (state) => state === "running" || state === "spilling";
/** @param {string} state */
const classOf = (state) => `is-${state.replace("wait ", "")}`;

/** One lane for each stage, with one inside it for each task.
 * @param {Trace} trace */
function lanesOf(trace) {
  /** @type {Map<string, Lane>} */ const stages = new Map();
  /** @type {Map<number, Lane[]>} */ const owners = new Map();
  for (const event of trace.traceEvents) {
    if (event.ph === "X") for (const lane of owners.get(event.tid) ?? []) lane.events.push(event);
    if (event.name !== "thread_name") continue;
    const { name, stage, task, tasks, attempt } = event.args;
    const isTask = stage !== undefined;
    const label = isTask
      ? `Stage ${stage}${attempt > 1 ? `, attempt ${attempt}` : ""}`
      : name[0].toUpperCase() + name.slice(1);
    /** @type {Lane} */
    const lane = stages.get(label) ?? { label, detail: name.split(": ")[1] ?? "", events: [], tasks: [] };
    const taskLabel = tasks > 1 ? `tasks ${task} to ${task + tasks - 1}` : `task ${task}`;
    if (isTask) lane.tasks.push({ label: taskLabel, detail: "", events: [], tasks: [] });
    stages.set(label, lane);
    owners.set(event.tid, [lane, ...lane.tasks.slice(-1)]);
  }
  const isSlight = (/** @type {Lane} */ lane) => sum(lane.events.map(({ dur }) => dur)) < trace.otherData.end_us / 200;
  return [...stages.values()].filter((lane) => lane.label !== "Planning" || !isSlight(lane));
}

/** The part of each column's time that was spent in each state. It passes 1 where several tasks wait at once.
 * @param {TraceEvent[]} events @param {number} columns @param {number} endUs */
function sharesOf(events, columns, endUs) {
  const shares = new Map([...STATES.keys()].map((state) => [state, new Array(columns).fill(0)]));
  for (const { name, ts, dur } of events) {
    const [start, end, share] = [(ts / endUs) * columns, ((ts + dur) / endUs) * columns, shares.get(name)];
    for (let x = Math.floor(start); share && x < Math.min(end, columns); x++) {
      share[x] += Math.min(end, x + 1) - Math.max(start, x);
    }
  }
  return [...shares].filter(([, share]) => share.some(Boolean));
}

/** Work is drawn at its true height, since there is one thread. The waits divide what is left above it.
 * @param {Lane} lane @param {number} columns @param {number} endUs */
function drawLane(lane, columns, endUs) {
  const shares = sharesOf(lane.events, columns, endUs);
  const [busy, waits] = [true, false].map((wanted) => shares.filter(([state]) => isBusy(state) === wanted));
  /** @param {typeof shares} some @param {number} x */
  const at = (some, x) => sum(some.map(([, share]) => share[x]));
  let tops = new Array(columns).fill(0);
  const layers = shares.map(([state, share]) => {
    const squeeze = (/** @type {number} */ x) => Math.min(1, Math.max(0, 1 - at(busy, x)) / (at(waits, x) || 1));
    tops = tops.map((top, x) => Math.min(1, top + share[x] * (isBusy(state) ? 1 : squeeze(x))));
    return steps(tops, classOf(state));
  });
  /** @param {number[]} share */
  const spent = (share) => duration((sum(share) * endUs) / columns);
  const description = shares.map(([state, share]) => `${STATES.get(state)}: ${spent(share)}`).join("\n");
  return html`<span class="label" title="${lane.detail}"><b>${lane.label}</b><span class="quiet">${lane.detail}</span></span>
    ${chart(columns, layers.reverse(), description)}
    <span class="total">${spent(busy.flatMap(([, share]) => share))}</span>`;
}

/** @param {Trace} trace @param {string} name @param {string} label */
function drawCounter(trace, name, label) {
  const events = trace.traceEvents.filter((event) => event.ph === "C" && event.name === name);
  const most = largest(events.map((event) => event.args.bytes));
  const outline = events.map(({ ts, args }) => `H${ts}V${(100 - (96 * args.bytes) / most).toFixed(1)}`).join("");
  const endUs = trace.otherData.end_us;
  const area = html`<path class="counter ${name}" d="M0 100${outline}H${endUs}V100Z"/>`;
  return (
    most > 0 &&
    html`<div class="lane tall"><span class="label"><b>${label}</b></span>
      ${chart(endUs, area, `${label}: up to ${size(most)}`)}<span class="total">${size(most)}</span></div>`
  );
}

/** @param {number} endUs */
function drawAxis(endUs) {
  const magnitude = 10 ** Math.floor(Math.log10(endUs / 6));
  const step = magnitude * ([1, 2, 5].find((factor) => factor * magnitude >= endUs / 6) ?? 10);
  const ticks = Array.from({ length: Math.ceil((0.95 * endUs) / step) }, (_, i) => i * step);
  return html`<div class="lane axis"><span></span><span class="ticks">${ticks.map(
    (us) => html`<span style="left:${((100 * us) / endUs).toFixed(2)}%">${us ? duration(us) : 0}</span>`,
  )}</span><span></span></div>`;
}

/** @param {Trace} trace */
export function drawTimeline(trace) {
  const { end_us: endUs, grain_us: grainUs } = trace.otherData;
  // The order of states within a merged span is unknown, so no column is narrower than one.
  const columns = Math.max(1, Math.min(MOST_COLUMNS, Math.floor(endUs / Math.max(2 * grainUs, 100))));
  const lanes = lanesOf(trace).map((lane) =>
    lane.tasks.length < 2
      ? html`<div class="lane">${drawLane(lane, columns, endUs)}</div>`
      : html`<details ${lane.tasks.length <= 4 && "open"}><summary class="lane">${drawLane(lane, columns, endUs)}</summary>
          <div class="tasks">${lane.tasks.map((task) => html`<div class="lane">${drawLane(task, columns, endUs)}</div>`)}</div>
        </details>`,
  );
  const seen = new Set(trace.traceEvents.map((event) => event.name));
  const legend = [...STATES].map(
    ([state, text]) => seen.has(state) && html`<li class="${classOf(state)}">${text}</li>`,
  );
  return html`<div class="panel timeline">${lanes}
    ${drawCounter(trace, "memory", "Memory in use")}${drawCounter(trace, "spilled", "Spilled so far")}
    ${drawAxis(endUs)}<ul class="legend">${legend}</ul></div>`;
}

// ---- Exchanges ----

const MOST_BARS = 250;
const SKEW = 5; // Times the median.

/** @param {number[]} values */
export const medianOf = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];
/** @param {number} rows @param {number} median */
export const isSkewed = (rows, median) => median > 0 && rows > SKEW * median;

/** With too many partitions for a bar each, a bar has the mean of some neighbours, and their largest behind it.
 * @param {number[]} rows */
function drawPartitions(rows) {
  const [most, perBar] = [largest(rows), Math.ceil(rows.length / MOST_BARS)];
  const median = medianOf(rows);
  const barCount = Math.ceil(rows.length / perBar);
  /** @param {number} x @param {number} value @param {string} kind */
  const bar = (x, value, kind) => {
    const height = value ? Math.max(1.5, (100 * value) / most) : 0;
    return html`<rect class="${kind}" x="${x}.1" width="0.8" y="${100 - height}" height="${height}"/>`;
  };
  const bars = Array.from({ length: barCount }, (_, x) => {
    const [first, some] = [x * perBar, rows.slice(x * perBar, (x + 1) * perBar)];
    const [top, mean] = [largest(some), sum(some) / some.length];
    const kind = isSkewed(top, median) ? "bar skewed" : "bar";
    const tip =
      perBar === 1
        ? `partition ${x}: ${counted(top, "row")}`
        : `partitions ${first} to ${first + some.length - 1}: mean ${whole(mean)}, largest ${counted(top, "row")}`;
    return html`<g><title>${tip}</title>${perBar > 1 && bar(x, top, `${kind} faint`)}${bar(x, mean, kind)}</g>`;
  });
  const empty = rows.filter((count) => count === 0).length;
  const ratio = median > 0 && most >= 2 * median ? ` (${rounded(most / median)}× the median)` : "";
  return html`<div class="partitions" style="max-width:${Math.max(200, 54 + 48 * barCount)}px"><span class="scale"><span>${brief(most)}</span><span>0</span></span>
      ${chart(barCount, bars, "Rows in each partition")}<span></span>
      <span class="ends"><span>partition 0</span><span>${rows.length - 1}</span></span></div>
    <p class="quiet">Median ${counted(median, "row")}. Partition ${rows.indexOf(most)} is the largest, with
      ${counted(most, "row")}${ratio}.${empty > 0 && ` ${whole(empty)} ${empty === 1 ? "is" : "are"} empty.`}
      ${perBar > 1 && `A bar is the mean of ${perBar} partitions, with their largest behind it.`}</p>`;
}

/** @param {Exchange} exchange @param {Stage[]} stages */
export function drawExchange(exchange, stages) {
  const readers = stages.filter((stage) => stage.reads.includes(exchange.id)).map((stage) => stage.id);
  const rows = exchange.partition_rows;
  const facts = [counted(exchange.rows, "row"), counted(rows.length, "partition")];
  if (exchange.bytes) facts.push(size(exchange.bytes));
  if (exchange.deadlocks_broken) facts.push(`${counted(exchange.deadlocks_broken, "deadlock")} broken`);
  return html`<div class="panel exchange">
    <header><h3>Exchange ${exchange.id} <span class="quiet">stage ${exchange.from} → ${readers.join(", ")}</span></h3>
      <span>${facts.join(" · ")}</span></header>
    <p class="quiet">By ${exchange.transport}, because ${prose(exchange.reason)}.</p>
    ${rows.length > 1 && exchange.rows > 0 && drawPartitions(rows)}</div>`;
}

// ---- The whole ----

/** @param {Job} job
 * @returns {string} HTML, for an element of the class `dovetail-report`. */
export function drawReport(job) {
  const { status, explain, trace } = job;
  const { stages = [], exchanges = [], adaptive = [] } = status;
  const decisions = adaptive.map(
    ({ decision, exchange, detail }) =>
      html`<li><strong>${decision.replaceAll("_", " ")}</strong><span>Exchange ${exchange}: ${detail}.</span></li>`,
  );
  /** @param {string} text */
  const hint = (text) => html`<span class="quiet">${text}</span>`;
  const graphHint = hint("A bar is the stage's share of the time, spilling included. Dashed exchanges are staged.");
  const timelineHint = hint("Height is the share of each moment. At right: time at work, or the highest size.");
  return spell([
    drawSummary(job),
    stages.length > 0 && section("Stages", drawGraph(status), graphHint),
    decisions.length > 0 && section("Adaptive decisions", html`<ul class="panel decisions">${decisions}</ul>`),
    trace && trace.otherData.end_us > 0 && section("Timeline", drawTimeline(trace), timelineHint),
    exchanges.length > 0 &&
      section(
        "Exchanges",
        exchanges.map((exchange) => drawExchange(exchange, stages)),
      ),
    explain && section("Plan", html`<pre class="panel">${explain}</pre>`),
  ]);
}
