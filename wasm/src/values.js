// The core's types, and single values of them as JavaScript's.
import { parseJson } from "./json.js";

/** @import { Native } from "./native.js" */

export const Type = {
  NULL: 0,
  BOOL: 1,
  INT64: 2,
  FLOAT64: 3,
  DATE: 4,
  TIMESTAMP: 5,
  TEXT: 6,
  BYTES: 7,
  JSON: 8,
  DECIMAL64: 9,
  DECIMAL128: 10,
  LIST: 11,
  STRUCT: 12,
  MAP: 13,
  INTERVAL: 14,
  TIME: 15,
  TIMESTAMP_NS: 16,
};

const DATUM = { bytes: 144, integer: 8, real: 24, text: 32, size: 36, name: 40, nameSize: 44 };
const MOST_LEVELS = 65;

/**
 * The value of a type that the core spells as text.
 * @param {number} type
 * @param {string} text
 */
export function fromSpelling(type, text) {
  if (type === Type.JSON) return parseJson(text);
  return type === Type.TIMESTAMP || type === Type.TIMESTAMP_NS ? `${text.replace(" ", "T")}Z` : text;
}

/**
 * @param {Native} native
 * @param {number} at A dt_datum, with room after it for one of each level inside.
 */
function readNested(native, at) {
  const type = native.word(at);
  const element = at + DATUM.bytes;
  const items = [];
  while (native.c.dt_datum_next(at, element)) {
    const value = readDatum(native, element);
    if (type === Type.LIST) items.push(value);
    else if (type === Type.MAP)
      items.push([value, native.c.dt_datum_next(at, element) ? readDatum(native, element) : null]);
    else items.push([native.text(native.word(element + DATUM.name), native.word(element + DATUM.nameSize)), value]);
  }
  if (type === Type.LIST) return items;
  return type === Type.MAP ? new Map(items) : Object.fromEntries(items);
}

/**
 * @param {Native} native
 * @param {number} at
 * @returns {any}
 */
function readDatum(native, at) {
  const type = native.word(at);
  if (type === Type.NULL) return null;
  if (type === Type.LIST || type === Type.STRUCT || type === Type.MAP) return readNested(native, at);
  if (type === Type.BOOL || type === Type.INT64) {
    const integer = native.view.getBigInt64(at + DATUM.integer, true);
    if (type === Type.BOOL) return integer !== 0n;
    return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
  }
  const real = native.view.getFloat64(at + DATUM.real, true);
  const isDecimal = type === Type.DECIMAL64 || type === Type.DECIMAL128;
  if (type === Type.FLOAT64 || (isDecimal && !Number.isNaN(real))) return real;
  const [text, size] = [native.word(at + DATUM.text), native.word(at + DATUM.size)];
  return type === Type.BYTES ? native.bytes.slice(text, text + size) : fromSpelling(type, native.text(text, size));
}

/**
 * @param {Native} native
 * @param {number} batch
 * @param {number} column
 * @param {number} row
 */
export function readValue(native, batch, column, row) {
  const at = native.scratch(MOST_LEVELS * DATUM.bytes);
  native.c.dt_batch_datum(batch, column, row, at);
  return readDatum(native, at);
}
