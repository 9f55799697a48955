// `json` values as JavaScript's, with every digit of an integer kept.
import { kindOf } from "./errors.js";

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** @param {string} token */
function isLongInteger(token) {
  return /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token));
}

/**
 * @param {any} rounded
 * @param {any} spelled The same value, with its long integers as strings.
 */
function restore(rounded, spelled) {
  if (typeof rounded === "number" && typeof spelled === "string") return BigInt(spelled);
  if (typeof rounded !== "object" || rounded === null) return rounded;
  for (const key of Object.keys(rounded)) rounded[key] = restore(rounded[key], spelled[key]);
  return rounded;
}

/**
 * As `JSON.parse`, but an integer beyond 2^53 - 1 becomes a BigInt.
 * @param {string} text
 */
export function parseJson(text) {
  const value = JSON.parse(text);
  if (!/\d{16}/.test(text)) return value;
  const quoted = text.replace(STRING_OR_NUMBER, (token) => (isLongInteger(token) ? `"${token}"` : token));
  return quoted.length === text.length ? value : restore(value, JSON.parse(quoted));
}

/**
 * @param {unknown} value
 * @param {(integer: bigint) => string} spell
 */
function stringify(value, spell) {
  return JSON.stringify(value, (_, item) => {
    if (typeof item === "bigint") return spell(item);
    if (typeof item === "number" && !Number.isFinite(item)) return String(item); // As the core spells them.
    const isOpaque = item instanceof Map || item instanceof Set || item instanceof Promise;
    if (isOpaque) throw new TypeError(`${kindOf(item)} cannot be stored`);
    return item;
  });
}

/**
 * As `JSON.stringify`, but it takes a BigInt, and throws where that would drop data without a word.
 * @param {unknown} value
 */
export function toJson(value) {
  if (typeof value !== "object") throw new TypeError(`${kindOf(value)} cannot be stored`);
  let hasBigInt = false;
  const text = stringify(value, () => {
    hasBigInt = true;
    return "";
  });
  if (!hasBigInt) return text;
  let mark = "#";
  while (text.includes(mark)) mark += mark;
  return stringify(value, (integer) => mark + integer).replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1");
}
