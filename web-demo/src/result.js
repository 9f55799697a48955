// The dataset that a script returned: its pages, its chart and its download.
import { counted, html, whole } from "../../report/draw.mjs";
import { drawChart, isContinuous } from "./chart.js";
import { download, fill, find } from "./dom.js";
import { luaString } from "./lua-text.js";
import { runToEnd } from "./run.js";
import { isNumeric, Table } from "./table.js";

/** @import { Run } from "./run.js" */
/** @import { Column, Row } from "./table.js" */

const PAGE_ROWS = 50;
const [SHORT_CELL, LONGEST_CELL] = [30, 1000];

/** The result is CSV already. The engine converts it to the others, with `write`'s options. */
const FORMATS = [
  { label: "CSV", name: "result.csv" },
  { label: "CSV for a spreadsheet", name: "result.csv", options: "{ spreadsheet = true }" },
  { label: "CSV, gzipped", name: "result.csv.gz", options: "{}" },
  { label: "JSON Lines", name: "result.jsonl", options: "{}" },
];

/** @param {Column[]} columns @param {Row[]} rows @param {number} first */
function drawRows(columns, rows, first) {
  const kinds = columns.map((column) => (isNumeric(column) ? "number" : ""));
  /** @param {string | null} cell @param {number} i */
  function drawCell(cell, i) {
    if (cell === null) return html`<td class="null ${kinds[i]}">NULL</td>`;
    const text = cell.length > LONGEST_CELL ? `${cell.slice(0, LONGEST_CELL)}…` : cell;
    return html`<td class="${kinds[i]}" title="${text.length > SHORT_CELL && text}">${text}</td>`;
  }
  const heads = columns.map(
    ({ name, type }, i) => html`<th scope="col" class="${kinds[i]}">${name} <small>${type}</small></th>`,
  );
  const lines = rows.map((row, i) => html`<tr><th scope="row">${whole(first + i + 1)}</th>${row.map(drawCell)}</tr>`);
  return html`<table><thead><tr><th scope="col" aria-label="Row"></th>${heads}</tr></thead><tbody>${lines}</tbody></table>`;
}

/** @param {string} type Nested values are JSON there. */
function typeInCsv(type) {
  if (/^(list|struct|map)/.test(type)) return "json";
  return type === "bytes" || type === "null" ? "text" : type;
}

/**
 * @param {Table} table
 * @param {string} name
 * @param {string} options
 * @returns {Promise<Blob>}
 */
async function convert(table, name, options) {
  const types = table.columns.map(({ name, type }) => `[${luaString(name)}] = "${typeInCsv(type)}"`);
  const script = `require("dovetail")
    .read("in.csv", { delimiter = ",", header = true, skip = 0, encoding = "utf-8", types = { ${types.join(", ")} } })
    :write("${name}", ${options})`;
  const run = await runToEnd(script, new Map([["in.csv", table.file]]));
  const file = run.written.get(name);
  if (file && run.rowCount === table.rowCount) return file;
  await run.dispose();
  const cause = run.failure?.message ?? "some rows are all NULL";
  throw new Error(`cannot convert the result: ${cause}; end the script with :write("${name}", ${options})`);
}

export class ResultView {
  /** @type {Table | undefined} */
  table;
  /** @type {Run | undefined} */
  #run;
  #section = find("#result");
  #page = find("#page", HTMLInputElement);
  #choices = find("#chart-choices", HTMLFormElement);
  #onProblem;

  /** @param {(thrown: unknown) => void} onProblem */
  constructor(onProblem) {
    this.#onProblem = onProblem;
    fill(
      find("#download-format"),
      FORMATS.map(({ label }) => html`<option>${label}</option>`),
    );
    this.#page.addEventListener("change", () => this.#turnTo(this.#page.valueAsNumber));
    find("#previous-page").addEventListener("click", () => this.#turnTo(this.#page.valueAsNumber - 1));
    find("#next-page").addEventListener("click", () => this.#turnTo(this.#page.valueAsNumber + 1));
    find("#show-table").addEventListener("click", () => this.#switchTo("table"));
    find("#show-chart").addEventListener("click", () => this.#switchTo("chart"));
    find("#download").addEventListener("click", () => this.#download().catch(onProblem));
    this.#choices.addEventListener("change", () => this.#drawChart());
  }

  /** @param {Run} [run] One with a result. */
  async show(run) {
    this.#run = run;
    this.#section.hidden = true;
    if (!run) return;
    const table = await Table.of(run);
    if (this.#run !== run) return;
    const hasSameColumns = JSON.stringify(table.columns) === JSON.stringify(this.table?.columns);
    this.table = table;
    if (!hasSameColumns) this.#suggestChart(table);
    await Promise.all([this.#turnTo(1), this.#drawChart()]);
    this.#section.hidden = this.#run !== run;
  }

  /** @param {string} view */
  #switchTo(view) {
    for (const name of ["table", "chart"]) {
      find(`#${name}-view`).hidden = name !== view;
      find(`#show-${name}`).ariaPressed = String(name === view);
    }
  }

  /**
   * A new run may take the file away while it is being read, and then nobody wants the answer.
   * @template T
   * @param {(table: Table) => Promise<T>} read
   */
  async #whileShown(read) {
    const run = this.#run;
    try {
      const value = this.table && (await read(this.table));
      return this.#run === run ? value : undefined;
    } catch (thrown) {
      if (this.#run === run) this.#onProblem(thrown);
      return undefined;
    }
  }

  /** @param {number} wanted From 1. */
  async #turnTo(wanted) {
    const { rowCount = 0, columns = [] } = this.table ?? {};
    const pageCount = Math.max(1, Math.ceil(rowCount / PAGE_ROWS));
    const page = Math.min(Math.max(Math.floor(wanted) || 1, 1), pageCount);
    const first = (page - 1) * PAGE_ROWS;
    Object.assign(this.#page, { value: page, max: pageCount });
    this.#page.style.width = `${String(pageCount).length + 6}ch`;
    find("#pager").hidden = pageCount === 1;
    find("#page-count").textContent = `of ${whole(pageCount)}`;
    find("#previous-page").ariaDisabled = String(page === 1);
    find("#next-page").ariaDisabled = String(page === pageCount);
    find("#rows").ariaBusy = "true";
    find("#row-range").textContent = `Finding row ${whole(first + 1)}…`;
    const rows = await this.#whileShown((table) => table.rows(first, PAGE_ROWS));
    if (!rows || this.#page.valueAsNumber !== page) return;
    fill(find("#rows"), drawRows(columns, rows, first));
    Object.assign(find("#rows"), { ariaBusy: "false", scrollTop: 0 });
    const range = pageCount > 1 ? `${whole(first + 1)} to ${whole(first + rows.length)} of ` : "";
    find("#row-range").textContent = range + counted(rowCount, "row");
  }

  /** @param {string} name */
  #choice(name) {
    return find(`[name=${name}]`, HTMLSelectElement, this.#choices);
  }

  /** @param {Table} table */
  #suggestChart({ columns, rowCount }) {
    /** @param {Column} column @param {number} i */
    const option = ({ name }, i) => html`<option value="${i}">${name}</option>`;
    fill(this.#choice("x"), columns.map(option));
    fill(
      this.#choice("y"),
      columns.map((column, i) => isNumeric(column) && option(column, i)),
    );
    this.#choice("x").selectedIndex = 0;
    this.#choice("y").selectedIndex = this.#choice("y").length - 1;
    const isSeries = rowCount > 30 && columns.length > 0 && isContinuous(columns[0]);
    this.#choice("kind").value = isSeries ? (isNumeric(columns[0]) ? "points" : "line") : "bars";
  }

  async #drawChart() {
    const [kind, x, y] = ["kind", "x", "y"].map((name) => this.#choice(name).value);
    const chart = await this.#whileShown((table) => drawChart(table, kind, Number(x), Number.parseInt(y, 10)));
    if (chart) fill(find("#chart"), chart);
  }

  async #download() {
    if (!this.table || !this.#run) return;
    const { name, options } = FORMATS[find("#download-format", HTMLSelectElement).selectedIndex];
    const [button, label] = [find("#download", HTMLButtonElement), find("#download span")];
    this.#run.isPinned = true;
    if (!options) return download(this.table.file, name);
    button.disabled = true;
    label.textContent = "Converting…";
    try {
      download(await convert(this.table, name, options), name);
    } finally {
      button.disabled = false;
      label.textContent = "Download";
    }
  }
}
