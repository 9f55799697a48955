// A result's first rows as bars, a line or points.
import { brief, counted, html, whole } from "../../report/draw.mjs";
import { isNumeric } from "./table.js";

/** @import { Column, Table } from "./table.js" */
/** @typedef {{ label: string, x: number, y: number }} Point */

const [MOST_BARS, MOST_POINTS] = [30, 5000];

/** @param {Column} column */
const isTime = ({ type }) => type === "date" || type.startsWith("timestamp");
/** @param {Column} column */
export const isContinuous = (column) => isNumeric(column) || isTime(column);

/** @param {number[]} values @returns {number[]} Round, even steps that cover them. */
function ticksFor(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const wanted = (most - least || Math.abs(most) || 1) / 4;
  const magnitude = 10 ** Math.floor(Math.log10(wanted));
  const step = magnitude * ([1, 2, 5].find((factor) => factor * magnitude >= wanted) ?? 10);
  const first = Math.floor(least / step);
  return Array.from({ length: Math.max(2, Math.ceil(most / step) - first + 1) }, (_, i) => (first + i) * step);
}

/** @param {number[]} ticks Are shortened only if they still differ. */
function spellTicks(ticks) {
  const isBrief = new Set(ticks.map(brief)).size === ticks.length && ticks.some((tick) => Math.abs(tick) >= 1e4);
  return ticks.map((tick) => (isBrief ? brief(tick) : String(Number(tick.toPrecision(14)))));
}

/** @param {number} least @param {number} most @returns {(value: number) => number} From 0 to 100. */
const scale = (least, most) => (value) => (100 * (value - least)) / (most - least || 1);

/** @param {Point[]} points */
function drawBars(points) {
  const values = points.map(({ y }) => y);
  const place = scale(Math.min(0, ...values), Math.max(0, ...values));
  const bars = points.map(
    ({ label, y }) => html`<dt title="${label}">${label}</dt>
      <dd><i style="margin-left:${place(Math.min(y, 0))}%;width:${Math.abs(place(y) - place(0))}%"></i></dd>
      <dd>${y.toLocaleString("en-US", Math.abs(y) < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 })}</dd>`,
  );
  return html`<dl class="bars">${bars}</dl>`;
}

/** @param {Point[]} points @param {string} kind @param {Column} across @param {Column} up */
function drawPlot(points, kind, across, up) {
  const sorted = [...points].sort((a, b) => a.x - b.x);
  const [first, last] = [sorted[0], sorted[sorted.length - 1]];
  const xs = isNumeric(across) ? ticksFor([first.x, last.x]) : [first.x, last.x];
  const ys = ticksFor(points.map(({ y }) => y));
  const [placeX, placeY] = [xs, ys].map((ticks) => scale(ticks[0], ticks[ticks.length - 1]));
  const places = sorted.map(({ x, y }) => `${placeX(x).toFixed(2)} ${(100 - placeY(y)).toFixed(2)}`);
  const path = kind === "line" ? `M${places.join("L")}h0` : places.map((place) => `M${place}h0`).join("");
  /** @param {string[]} labels */
  const spans = (labels) => labels.map((label) => html`<span>${label}</span>`);
  return html`<div class="plot">
    <div class="y-ticks">${spans(spellTicks(ys))}</div>
    <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label="${up.name} by ${across.name}">
      <path class="grid" d="${ys.map((tick) => `M0 ${placeY(tick)}H100`)}"/><path class="${kind}" d="${path}"/>
    </svg>
    <div class="x-ticks ${isNumeric(across) && "centred"}">${spans(isNumeric(across) ? spellTicks(xs) : [first.label, last.label])}</div>
  </div>`;
}

/** @param {string | null} cell @param {Column} column @param {number} row */
function positionOf(cell, column, row) {
  if (!isContinuous(column)) return row;
  if (cell === null) return Number.NaN;
  return isTime(column) ? Date.parse(column.type === "date" ? cell : `${cell.replace(" ", "T")}Z`) : Number(cell);
}

/** @param {Table} table @param {string} kind @param {number} x @param {number} y The positions of two columns. */
export async function drawChart(table, kind, x, y) {
  const [across, up] = [table.columns[x], table.columns[y]];
  if (!up) return html`<p class="empty">A chart needs a column of numbers, and this result has none.</p>`;
  const rows = await table.rows(0, kind === "bars" ? MOST_BARS : MOST_POINTS);
  const points = rows
    .map((row, i) => ({
      label: row[x] ?? "NULL",
      x: kind === "bars" ? i : positionOf(row[x], across, i),
      y: positionOf(row[y], up, i),
    }))
    .filter((point) => Number.isFinite(point.x) && Number.isFinite(point.y));
  if (points.length === 0) return html`<p class="empty">These rows have no values to draw.</p>`;
  const notes = [
    rows.length < table.rowCount && `The first ${whole(rows.length)} of ${counted(table.rowCount, "row")}.`,
    points.length < rows.length && ` Left out for want of a value: ${counted(rows.length - points.length, "row")}.`,
  ];
  return html`${kind === "bars" ? drawBars(points) : drawPlot(points, kind, across, up)}<p class="quiet">${notes}</p>`;
}
