// JavaScript's rows into the core's batches. A row that throws half-way is dropped before the next one starts.
import { Type } from "./batches.js";
import { DovetailError, kindOf, messageOf } from "./errors.js";
import { toJson } from "./json.js";
import { DONE } from "./native.js";

/** @import { Runtime } from "./runtime.js" */

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isRow(value) {
  return typeof value === "object" && value !== null && !(Symbol.iterator in value) && !(value instanceof Date);
}

export class Builder {
  #native;
  #handle;
  /** @type {Map<string, number>} */
  #positions = new Map();
  /** The rows since the last `take`. */
  length = 0;

  /**
   * @param {Runtime} runtime
   * @param {string} [schema]
   */
  constructor({ native, engine }, schema = "") {
    this.#native = native;
    this.#handle = native.make("dt_builder_new", engine, ...native.lend(schema));
  }

  /**
   * @param {unknown} row
   * @returns {boolean} Whether the batch is full.
   */
  addRow(row) {
    if (!isRow(row)) throw new DovetailError("bad_data", `a row must be an object, not ${kindOf(row)}`);
    this.#native.c.dt_builder_drop_row(this.#handle);
    for (const name of Object.keys(row)) this.#set(this.#position(name), row[name], name);
    return this.#endRow();
  }

  /**
   * @param {unknown[]} values One for each declared column.
   * @returns {boolean} Whether the batch is full.
   */
  addValues(values) {
    this.#native.c.dt_builder_drop_row(this.#handle);
    for (let column = 0; column < values.length; column++) this.#set(column, values[column], column);
    return this.#endRow();
  }

  /** The batch, which the caller frees or hands on. */
  take() {
    this.length = 0;
    return this.#native.make("dt_builder_take", this.#handle);
  }

  free() {
    this.#native.c.dt_builder_free(this.#handle);
    this.#handle = 0;
  }

  #endRow() {
    const native = this.#native;
    const status = native.check(native.c.dt_builder_end_row(this.#handle, native.error));
    this.length++;
    return status === DONE;
  }

  /** @param {string} name */
  #position(name) {
    let position = this.#positions.get(name);
    if (position === undefined) {
      position = this.#native.make("dt_builder_column", this.#handle, ...this.#native.lend(name));
      this.#positions.set(name, position);
    }
    return position;
  }

  /**
   * @param {number} column
   * @param {unknown} value
   * @param {string | number} name
   */
  #set(column, value, name) {
    if (value === null || value === undefined) return;
    const native = this.#native;
    if (typeof value === "string") {
      this.#setText(column, Type.TEXT, value);
    } else if (typeof value === "number") {
      if (Number.isSafeInteger(value) && !Object.is(value, -0)) this.#setInteger(column, Type.INT64, BigInt(value));
      else native.check(native.c.dt_builder_set_float64(this.#handle, column, value, native.error));
    } else if (typeof value === "boolean") {
      this.#setInteger(column, Type.BOOL, value ? 1n : 0n);
    } else if (typeof value === "bigint") {
      if (BigInt.asIntN(64, value) !== value) throw refusal(name, `${value} is beyond int64; pass it as text`);
      this.#setInteger(column, Type.INT64, value);
    } else if (value instanceof Date) {
      if (Number.isNaN(value.getTime())) throw refusal(name, "the Date is invalid");
      this.#setInteger(column, Type.TIMESTAMP, BigInt(value.getTime()) * 1000n);
    } else if (value instanceof Uint8Array) {
      const at = native.scratch(value.length);
      native.bytes.set(value, at);
      native.check(native.c.dt_builder_set_text(this.#handle, column, Type.BYTES, at, value.length, native.error));
    } else {
      this.#setText(column, Type.JSON, jsonOf(value, name));
    }
  }

  /**
   * @param {number} column
   * @param {number} type
   * @param {bigint} value
   */
  #setInteger(column, type, value) {
    const native = this.#native;
    native.check(native.c.dt_builder_set_int64(this.#handle, column, type, value, native.error));
  }

  /**
   * @param {number} column
   * @param {number} type
   * @param {string} text
   */
  #setText(column, type, text) {
    const native = this.#native;
    const at = native.scratch(3 * text.length);
    native.check(native.c.dt_builder_set_text(this.#handle, column, type, at, native.encode(text, at), native.error));
  }
}

/**
 * @param {string | number} name A column's name, or the index of a value.
 * @param {string} problem
 */
function refusal(name, problem) {
  const place = typeof name === "string" ? `column ${JSON.stringify(name)}` : `value ${name + 1}`;
  return new DovetailError("bad_data", `${place}: ${problem}`);
}

/**
 * @param {unknown} value
 * @param {string | number} name
 */
function jsonOf(value, name) {
  try {
    return toJson(value);
  } catch (thrown) {
    throw refusal(name, messageOf(thrown));
  }
}
