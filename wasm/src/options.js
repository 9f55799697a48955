// JavaScript's options in the core's form: an array repeats its key, and an object is a group.
// Only their shape is checked here. Which keys and values exist is the core's to say.
import { expect, kindOf, misuse } from "./errors.js";

/** @import { Native } from "./native.js" */
/** @typedef {Record<string, unknown>} Options */

const MAX_DEPTH = 8;

/** An expression with a value for each of its `?`. */
export class Expr {
  /**
   * @param {string} text
   * @param {unknown[]} values An array among them stands for the values of `in ?`.
   */
  constructor(text, values) {
    expect(typeof text === "string", "expr", "an expression's text", text);
    this.text = text;
    this.value = values.map((value) => (Array.isArray(value) ? { value: [...value] } : (value ?? null)));
  }
}

/**
 * @param {unknown} value
 * @returns {value is Options}
 */
export function isPlainObject(value) {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/**
 * @template {object} T
 * @param {string} owner
 * @param {T | undefined} options
 * @returns {Partial<T>} A copy.
 */
export function checked(owner, options) {
  expect(options === undefined || isPlainObject(options), owner, "an object of options", options);
  return /** @type {Partial<T>} */ ({ ...options });
}

/**
 * @param {Native} native
 * @param {number} group
 * @param {string} key
 * @param {unknown} value
 * @param {number} depth
 */
function add(native, group, key, value, depth) {
  const { c } = native;
  if (value === null || value === undefined) {
    c.dt_options_add_null(group, ...native.lend(key));
  } else if (typeof value === "boolean") {
    c.dt_options_add_bool(group, ...native.lend(key), value);
  } else if (Number.isSafeInteger(value) || (typeof value === "bigint" && BigInt.asIntN(64, value) === value)) {
    c.dt_options_add_int64(group, ...native.lend(key), BigInt(/** @type {number | bigint} */ (value)));
  } else if (typeof value === "bigint") {
    add(native, group, key, { type: "decimal", value: String(value) }, depth);
  } else if (typeof value === "number") {
    c.dt_options_add_float64(group, ...native.lend(key), value);
  } else if (typeof value === "string" || value instanceof Date) {
    c.dt_options_add_text(group, ...native.lend(key, value instanceof Date ? value.toISOString() : value));
  } else if ((value instanceof Expr || isPlainObject(value)) && depth < MAX_DEPTH) {
    fill(native, c.dt_options_add_group(group, ...native.lend(key)), Object.entries(value), depth + 1);
  } else if (typeof value === "function") {
    throw misuse(`"${key}" cannot be a function; the options that take one are onProgress and strategy`);
  } else {
    throw misuse(`"${key}" cannot be ${kindOf(value)}`);
  }
}

/**
 * @param {Native} native
 * @param {number} group
 * @param {[string, unknown][]} entries
 * @param {number} depth
 */
function fill(native, group, entries, depth) {
  for (const [key, value] of entries) {
    if (value === undefined) continue;
    for (const item of Array.isArray(value) ? value : [value]) add(native, group, key, item, depth);
  }
}

/** @param {string} name */
function snakeCase(name) {
  return name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

/**
 * Lends `use` the options as a dt_options. Keys below the top are the user's own names, and keep their spelling.
 * @template T
 * @param {Native} native
 * @param {object} options
 * @param {(handle: number) => T} use
 */
export function withOptions(native, options, use) {
  const handle = native.exists(native.c.dt_options_new(0));
  try {
    /** @type {[string, unknown][]} */
    const entries = Object.entries(options).map(([key, value]) => [snakeCase(key), value]);
    fill(native, handle, entries, 0);
    return use(handle);
  } finally {
    native.c.dt_options_free(handle);
  }
}
