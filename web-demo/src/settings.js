// The settings form. A setting is an option of the engine, as text, and overrides the script's as a flag would.
// One that is left out is the script's or the engine's to choose. `compare` alone is the page's own.
import { html } from "../../report/draw.mjs";
import { fill } from "./dom.js";

/** @typedef {Record<string, string>} Settings */
/** @typedef {{ label: string, settings: Settings }} Variant */

/** The labels of an option's two values. The last one's result is shown, if it has one.
 * @type {Record<string, { name: string, values: Record<string, string> }>} */
const COMPARISONS = {
  mode: { name: "Staged and pipelined", values: { staged: "Staged", pipelined: "Pipelined" } },
  combine: { name: "Without and with a combiner", values: { false: "No combiner", true: "Combiner" } },
  merge_in_task: { name: "Merging late and early", values: { false: "Late merge", true: "Early merge" } },
  adaptive: { name: "Fixed and adaptive plan", values: { false: "Fixed plan", true: "Adaptive plan" } },
};

/** @type {{ key: string, label: string, unset?: string, choices?: string[], most?: number }[]} */
const FIELDS = [
  {
    key: "memory",
    label: "Memory",
    unset: "default",
    choices: [8, 16, 32, 64, 128, 256, 512, 1024].map((n) => `${n}MB`),
  },
  { key: "mode", label: "Mode", unset: "auto", choices: ["staged", "pipelined"] },
  { key: "transport", label: "Transport", unset: "channel", choices: ["stream"] },
  { key: "partitions", label: "Partitions", most: 10000 },
  { key: "map_tasks", label: "Map tasks", most: 256 },
  { key: "reduce_tasks", label: "Reduce tasks", most: 256 },
  { key: "batch_size", label: "Batch size", unset: "1024", choices: ["16", "64", "256", "2048"] },
];
const SWITCHES = { combine: "Combiner", adaptive: "Adaptive", merge_in_task: "Merge in the task" };

/**
 * Keeps only what the form could have made.
 * @param {Iterable<[string, unknown]>} entries
 * @returns {Settings}
 */
export function validSettings(entries) {
  /** @param {string} key @param {string} value */
  function isValid(key, value) {
    if (key === "compare") return Object.hasOwn(COMPARISONS, value);
    if (Object.hasOwn(SWITCHES, key)) return value === "false";
    const field = FIELDS.find((field) => field.key === key);
    return field?.most ? /^[1-9]\d*$/.test(value) && Number(value) <= field.most : field?.choices?.includes(value);
  }
  return Object.fromEntries(
    [...entries].flatMap(([key, value]) => (isValid(key, `${value}`) ? [[key, `${value}`]] : [])),
  );
}

/**
 * @param {Settings} settings
 * @returns {Variant[]} One for each run.
 */
export function variantsOf({ compare, ...settings }) {
  if (!compare) return [{ label: "", settings }];
  return Object.entries(COMPARISONS[compare].values).map(([value, label]) => ({
    label,
    settings: { ...settings, [compare]: value },
  }));
}

/** @param {Settings} settings */
export function commandFor(settings) {
  /** @param {[string, string]} entry */
  const flag = ([key, value]) =>
    ["memory", "mode", "partitions"].includes(key) ? `--${key} ${value}` : `--set ${key}=${value}`;
  return variantsOf(settings)
    .map((variant) => ["dovetail script.lua -o result.csv", ...Object.entries(variant.settings).map(flag)].join(" "))
    .join("\n");
}

/** @param {(typeof FIELDS)[number]} field */
function drawField({ key, label, unset, choices, most }) {
  const options = choices?.map((choice) => html`<option value="${choice}">${choice.replace("MB", " MB")}</option>`);
  return html`<label>${label}${
    options
      ? html`<select name="${key}"><option value="">${unset}</option>${options}</select>`
      : html`<input name="${key}" type="number" min="1" max="${most}" placeholder="auto">`
  }</label>`;
}

export class SettingsForm {
  #form;

  /**
   * @param {HTMLFormElement} form
   * @param {() => void} onChange
   */
  constructor(form, onChange) {
    this.#form = form;
    const comparisons = Object.entries(COMPARISONS).map(
      ([key, { name }]) => html`<option value="${key}">${name}</option>`,
    );
    const switches = Object.entries(SWITCHES).map(
      ([key, label]) => html`<label><input type="checkbox" name="${key}">${label}</label>`,
    );
    fill(
      form,
      html`${FIELDS.map(drawField)}
        <label class="wide">Side by side<select name="compare"><option value="">Off</option>${comparisons}</select></label>
        <div class="switches">${switches}</div>`,
    );
    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("change", () => {
      if (!form.reportValidity()) return;
      this.settings = { ...this.settings };
      onChange();
    });
  }

  get #controls() {
    return /** @type {HTMLInputElement[]} */ ([...this.#form.elements]);
  }

  get settings() {
    return validSettings(
      this.#controls.map((input) => [input.name, input.type === "checkbox" ? input.checked : input.value]),
    );
  }

  set settings(settings) {
    for (const input of this.#controls) {
      if (input.type === "checkbox") input.checked = settings[input.name] !== "false";
      else input.value = settings[input.name] ?? "";
      input.disabled = input.name === settings.compare;
    }
  }
}
