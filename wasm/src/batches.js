// Copies the core's batches into values that the caller may keep.
// Objects keyed by column get their keys by definition, never by assignment, so `__proto__` is only a name.
import { fromSpelling, readValue, Type } from "./values.js";

/** @import { Native } from "./native.js" */
/** @typedef {Record<string, any>} Row */
/** @typedef {{ name: string, type: string }[]} Schema */
/** @typedef {Float64Array | BigInt64Array | Uint8Array | any[]} Column */
/**
 * @typedef {object} Batch
 * @property {number} length
 * @property {Record<string, Column>} columns
 * @property {Record<string, Uint8Array>} valid For each row, 1 where it has a value and 0 for NULL.
 */

const GUESSED_TEXT_BYTES = 32;
const SPELLING_BYTES = 64;

/** A batch in the core's memory, for as long as its owner keeps it there. */
export class BatchReader {
  #native;
  #batch;

  /**
   * @param {Native} native
   * @param {number} batch
   */
  constructor(native, batch) {
    const { c } = native;
    this.#native = native;
    this.#batch = batch;
    /** @type {number} */
    this.length = c.dt_batch_row_count(batch);
    this.names = Array.from({ length: c.dt_batch_column_count(batch) }, (_, column) =>
      native.text(c.dt_batch_column_name(batch, column, native.outSize), native.word(native.outSize)),
    );
  }

  /** @returns {Schema} */
  schema() {
    const native = this.#native;
    return this.names.map((name, column) => ({
      name,
      type: native.text(native.c.dt_batch_spell_type(this.#batch, column, native.scratch(SPELLING_BYTES), 0)),
    }));
  }

  /** @returns {Batch} */
  batch() {
    const valid = this.names.map((_, column) => this.#valid(column) ?? new Uint8Array(this.length).fill(1));
    return {
      length: this.length,
      columns: Object.fromEntries(this.names.map((name, column) => [name, this.#column(column, valid[column])])),
      valid: Object.fromEntries(this.names.map((name, column) => [name, valid[column]])),
    };
  }

  /**
   * @param {number} [first] The columns before it are left out.
   * @param {number} [end] So are those from here on.
   * @returns {Row[]}
   */
  rows(first = 0, end = this.names.length) {
    const names = this.names.slice(first, end);
    const columns = names.map((_, index) => this.values(first + index));
    const blank = Object.fromEntries(names.map((name) => [name, null]));
    const rows = new Array(this.length);
    for (let index = 0; index < rows.length; index++) {
      /** @type {Row} */
      const row = { ...blank };
      for (let column = 0; column < names.length; column++) row[names[column]] = columns[column][index];
      rows[index] = row;
    }
    return rows;
  }

  /**
   * A column's values as rows have them.
   * @param {number} column
   * @returns {any[]}
   */
  values(column) {
    const valid = this.#valid(column);
    const stored = this.#column(column, valid);
    if (Array.isArray(stored)) return stored;
    const isBool = stored instanceof Uint8Array;
    const values = new Array(this.length);
    for (let row = 0; row < values.length; row++) {
      const value = stored[row];
      if (valid && !valid[row]) values[row] = null;
      else if (isBool) values[row] = value === 1;
      else values[row] = typeof value === "bigint" && Number.isSafeInteger(Number(value)) ? Number(value) : value;
    }
    return values;
  }

  /** @param {number} column */
  #type(column) {
    return this.#native.c.dt_batch_column_type(this.#batch, column);
  }

  /**
   * @param {number} column
   * @returns {Uint8Array | undefined} Nothing when every row has a value.
   */
  #valid(column) {
    if (this.#type(column) === Type.NULL) return new Uint8Array(this.length);
    const bits = this.#native.c.dt_batch_validity(this.#batch, column);
    if (!bits) return undefined;
    const { bytes } = this.#native;
    const valid = new Uint8Array(this.length);
    for (let row = 0; row < valid.length; row++) valid[row] = (bytes[bits + (row >> 3)] >> (row & 7)) & 1;
    return valid;
  }

  /**
   * @param {number} column
   * @param {Uint8Array | undefined} valid
   * @returns {Column}
   */
  #column(column, valid) {
    const { c, bytes } = this.#native;
    switch (this.#type(column)) {
      case Type.NULL:
        return new Array(this.length).fill(null);
      case Type.BOOL:
        return new Uint8Array(/** @type {Float64Array} */ (this.#integers(column, valid)));
      case Type.INT64:
        return this.#integers(column, valid);
      case Type.FLOAT64:
        return new Float64Array(bytes.buffer, c.dt_batch_float64s(this.#batch, column), this.length).slice();
      case Type.DECIMAL64:
      case Type.DECIMAL128:
        return this.#decimals(column, valid);
      case Type.LIST:
      case Type.STRUCT:
      case Type.MAP:
        return Array.from({ length: this.length }, (_, row) => readValue(this.#native, this.#batch, column, row));
      default:
        return this.#texts(column, valid);
    }
  }

  /**
   * @param {number} column
   * @param {Uint8Array | undefined} valid
   */
  #decimals(column, valid) {
    const native = this.#native;
    const at = native.scratch(8 * this.length);
    const spelledCount = native.c.dt_batch_numbers(this.#batch, column, 0, this.length, at);
    const numbers = new Float64Array(native.bytes.buffer, at, this.length).slice();
    if (spelledCount === 0) return numbers;
    return this.#texts(column, valid).map((text, row) => (text && !Number.isNaN(numbers[row]) ? numbers[row] : text));
  }

  /**
   * @param {number} column
   * @param {Uint8Array | undefined} valid
   */
  #integers(column, valid) {
    const at = this.#native.c.dt_batch_int64s(this.#batch, column);
    const { buffer } = this.#native.bytes;
    const halves = new Int32Array(buffer, at, 2 * this.length);
    const numbers = new Float64Array(this.length);
    for (let row = 0; row < numbers.length; row++) {
      if (valid && !valid[row]) continue;
      numbers[row] = halves[2 * row + 1] * 2 ** 32 + (halves[2 * row] >>> 0);
      if (Math.abs(numbers[row]) > Number.MAX_SAFE_INTEGER) return new BigInt64Array(buffer, at, this.length).slice();
    }
    return numbers;
  }

  /**
   * All of a column's values end to end, in the scratch block.
   * @param {number} column
   * @param {number} capacity
   * @returns {{ ends: Uint32Array, at: number, size: number }}
   */
  #spell(column, capacity) {
    const native = this.#native;
    const ends = native.scratch(4 * this.length + capacity);
    const at = ends + 4 * this.length;
    const size = native.c.dt_wasm_spell_column(this.#batch, column, ends, at, capacity);
    if (size > capacity) return this.#spell(column, size);
    return { ends: new Uint32Array(native.bytes.buffer, ends, this.length), at, size };
  }

  /**
   * @param {number} column
   * @param {Uint8Array | undefined} valid
   */
  #texts(column, valid) {
    const native = this.#native;
    const type = this.#type(column);
    const { ends, at, size } = this.#spell(column, GUESSED_TEXT_BYTES * this.length);
    const whole = type === Type.BYTES ? "" : native.text(at, size);
    const isAscii = whole.length === size;
    const values = new Array(this.length);
    for (let row = 0, start = 0; row < values.length; start = ends[row++]) {
      if (valid && !valid[row]) values[row] = null;
      else if (type === Type.BYTES) values[row] = native.bytes.slice(at + start, at + ends[row]);
      else values[row] = isAscii ? whole.slice(start, ends[row]) : native.text(at + start, ends[row] - start);
    }
    return type === Type.TEXT || type === Type.BYTES ? values : values.map((text) => text && fromSpelling(type, text));
  }
}
