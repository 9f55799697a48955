// The visitor's files: what the engine detects in each, and scripts to start from.
import { html, prose, size } from "../../report/draw.mjs";
import { messageOf } from "../../wasm/src/errors.js";
import { readSlice } from "../../wasm/src/files.js";
import { fill, find } from "./dom.js";
import { luaString, quotedName } from "./lua-text.js";
import { runToEnd } from "./run.js";
import { isNumeric, Table } from "./table.js";

/** @import { Column } from "./table.js" */
/** @typedef {{ blob: Blob, found?: string, columns?: Column[], warnings?: string[], problem?: string }} Entry */

const SAMPLE = `local dt = require "dovetail"
dt.range(365 * 550):select(
  "cast(to_timestamp(1767225600 + 86400 * (id // 550)) as date) as day",
  "split_part('Oslo Lisbon Kyoto Quito Accra Lima', ' ', 1 + least(hash(id) % 6, hash(-id) % 6)) as city",
  "1 + hash(id, 1) % 24 as km",
  "3.5 + 1.25 * (hash(id, 1) % 24) + 0.25 * (hash(id, 2) % 20) as fare"
):write("trips.csv")`;

/** @param {Column[]} columns */
function totals(columns) {
  const key = columns.find(({ type }) => type === "text") ?? columns[0];
  const amount = columns.filter((column) => column !== key && isNumeric(column)).at(-1);
  const [count, total] = ["n", "total"].map((name) => (key.name.toLowerCase() === name ? `${name}_2` : name));
  const sums = [`count(*) as ${count}`, ...(amount ? [`sum(${quotedName(amount.name)}) as ${total}`] : [])];
  return [`group_by(${luaString(key.name)})`, `agg(${sums.map(luaString).join(", ")})`, `sort("${count} desc")`];
}

/** Each gives the verbs that follow `read`.
 * @type {Record<string, (columns: Column[]) => string[]>} */
const RECIPES = {
  "First rows": () => ["limit(1000)"],
  Totals: totals,
  Sorted: (columns) => [`sort(${luaString(columns[0].name)})`],
  Distinct: () => ["distinct()"],
};

/** @param {string} name @param {string[]} verbs */
const scriptFor = (name, verbs) =>
  `local dt = require "dovetail"\n\nreturn dt.read(${luaString(name)})${verbs.map((verb) => `\n  :${verb}`).join("")}`;

/**
 * @param {string} name
 * @param {Blob} blob
 * @returns {Promise<Entry>}
 */
async function inspect(name, blob) {
  try {
    await readSlice(blob, 0, 1); // The worker's way of reading takes a folder for an empty file in Firefox.
  } catch (thrown) {
    return { blob, problem: `cannot read ${name}: ${messageOf(thrown)}` };
  }
  const run = await runToEnd(scriptFor(name, ["limit(1)"]), new Map([[name, blob]]));
  try {
    if (!run.result) return { blob, problem: run.failure?.message };
    const found = run.job?.plan?.split(`read ${name} (`)[1]?.split(/\)(?:;|\n)/)[0];
    return { blob, found, columns: (await Table.of(run)).columns, warnings: run.job?.status.warnings };
  } finally {
    await run.dispose();
  }
}

/** @param {[string, Entry]} named @param {number} position */
function drawEntry([name, { blob, found, columns, warnings, problem }], position) {
  const recipes = Object.keys(RECIPES).map(
    (recipe) => html`<button type="button" data-file="${position}" data-recipe="${recipe}">${recipe}</button>`,
  );
  return html`<article class="card file">
    <header><h3>${name}</h3><span class="quiet">${size(blob.size)}</span>
      <button type="button" class="bare" data-file="${position}" aria-label="Remove ${name}"><i class="icon remove"></i></button></header>
    ${problem ? html`<p class="note error">${problem}</p>` : html`<p class="quiet">${columns ? found : "Looking at it…"}</p>`}
    ${warnings?.map((warning) => html`<p class="note">${prose(warning)}</p>`)}
    ${
      Boolean(columns?.length) &&
      html`<ul class="columns" tabindex="0" aria-label="Columns">${columns?.map(({ name, type }) => html`<li>${name} <small>${type}</small></li>`)}</ul>
        <div class="recipes" role="group" aria-label="Scripts to start from">${recipes}</div>`
    }</article>`;
}

export class Files {
  /** @type {Map<string, Entry>} */
  #entries = new Map();
  #list = find("#file-list");
  #listeners;

  /**
   * @param {object} listeners
   * @param {() => void} listeners.onAdd
   * @param {(script: string) => void} listeners.onDetect Gets a script that suits the new file.
   * @param {(script: string) => void} listeners.onRecipe
   * @param {(thrown: unknown) => void} listeners.onProblem
   */
  constructor(listeners) {
    this.#listeners = listeners;
    const input = find("#file-input", HTMLInputElement);
    find("#choose-files").addEventListener("click", () => input.click());
    find("#sample-file").addEventListener("click", () => this.#addSample().catch(listeners.onProblem));
    input.addEventListener("change", () => {
      this.#add([...(input.files ?? [])]).catch(listeners.onProblem);
      input.value = "";
    });
    this.#list.addEventListener("click", ({ target }) =>
      this.#press(/** @type {Element} */ (target).closest("button")),
    );
    this.#acceptDrops();
  }

  get blobs() {
    return new Map([...this.#entries].map(([name, { blob }]) => [name, blob]));
  }

  get columns() {
    return [...this.#entries.values()].flatMap(({ columns }) => columns ?? []);
  }

  #acceptDrops() {
    /** @param {DragEvent} event */
    const follow = (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation(); // The editor would paste the file's text.
      document.body.classList.toggle("is-dragged-over", event.type === "dragover");
      if (event.type === "drop") this.#add([...event.dataTransfer.files]).catch(this.#listeners.onProblem);
    };
    for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) addEventListener(type, follow, true);
  }

  /** @param {HTMLButtonElement | null} button */
  #press(button) {
    if (!button) return;
    const { file, recipe } = button.dataset;
    const [name, { columns = [] }] = [...this.#entries][Number(file)];
    if (recipe) return this.#listeners.onRecipe(scriptFor(name, RECIPES[recipe](columns)));
    this.#entries.delete(name);
    this.#draw();
  }

  async #addSample() {
    const run = await runToEnd(SAMPLE, new Map());
    const bytes = await run.written.get("trips.csv")?.arrayBuffer();
    await run.dispose();
    if (!bytes) throw new Error(run.failure?.message);
    await this.#add([new File([bytes], "trips.csv")]);
  }

  /** @param {File[]} files */
  async #add(files) {
    if (files.length === 0) return;
    this.#listeners.onAdd();
    for (const file of files) this.#entries.set(file.name, { blob: file });
    this.#draw();
    for (const file of files) {
      const entry = await inspect(file.name, file);
      if (this.#entries.get(file.name)?.blob !== file) continue;
      this.#entries.set(file.name, entry);
      this.#draw();
      if (file === files[0] && entry.columns?.length)
        this.#listeners.onDetect(scriptFor(file.name, totals(entry.columns)));
    }
  }

  #draw() {
    fill(this.#list, [...this.#entries].map(drawEntry));
  }
}
