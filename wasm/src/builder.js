// JavaScript's rows into the core's batches. A row that throws half-way is dropped before the next one starts.
import { DovetailError, kindOf, messageOf } from "./errors.js";
import { toJson } from "./json.js";
import { DONE, OK } from "./native.js";
import { isPlainObject } from "./options.js";
import { Type } from "./values.js";

/** @import { Runtime } from "./runtime.js" */

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isRow(value) {
  return typeof value === "object" && value !== null && !(Symbol.iterator in value) && !(value instanceof Date);
}

/**
 * @param {any} value
 * @param {number} type
 * @returns {Iterable<unknown> | undefined} For a struct or a map, each key and then its value.
 */
function elementsOf(value, type) {
  if (type === Type.LIST) {
    const isList =
      Array.isArray(value) || value instanceof Set || (ArrayBuffer.isView(value) && Symbol.iterator in value);
    return isList ? /** @type {Iterable<unknown>} */ (value) : undefined;
  }
  if (type !== Type.STRUCT && type !== Type.MAP) return undefined;
  if (value instanceof Map) return [...value].flat();
  return isPlainObject(value) ? Object.entries(value).flat() : undefined;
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

  /** Shows the builder of a function's results a batch that the function is given. @param {number} batch */
  noteInput(batch) {
    const native = this.#native;
    native.check(native.c.dt_builder_note_input(this.#handle, batch, native.error));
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
      if (BigInt.asIntN(64, value) === value) this.#setInteger(column, Type.INT64, value);
      else this.#setText(column, Type.DECIMAL128, String(value));
    } else if (value instanceof Date) {
      if (Number.isNaN(value.getTime())) throw refusal(name, "the Date is invalid");
      this.#setInteger(column, Type.TIMESTAMP, BigInt(value.getTime()) * 1000n);
    } else if (value instanceof Uint8Array) {
      const at = native.scratch(value.length);
      native.bytes.set(value, at);
      native.check(native.c.dt_builder_set_text(this.#handle, column, Type.BYTES, at, value.length, native.error));
    } else if (!this.#setNested(column, value, name)) {
      this.#setText(column, Type.JSON, jsonOf(value, name));
    }
  }

  /**
   * @param {number} column
   * @param {unknown} value
   * @param {string | number} name
   * @returns {boolean} False unless the value is the list, struct or map that the builder expects.
   */
  #setNested(column, value, name) {
    const native = this.#native;
    const elements = elementsOf(value, native.c.dt_builder_expected_type(this.#handle, column));
    if (!elements) return false;
    native.check(native.c.dt_builder_begin_nested(this.#handle, column, native.error));
    for (const element of elements) {
      if (element !== null && element !== undefined) this.#set(column, element, name);
      else native.check(native.c.dt_builder_set_null(this.#handle, column, native.error));
    }
    return native.check(native.c.dt_builder_end_nested(this.#handle, native.error)) === OK;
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
