// Turns the arguments of a verb's method into its settings. The generated verbs.js calls these.
import { expect } from "./errors.js";
import { Expr, isPlainObject } from "./options.js";

/** @import { Options } from "./options.js" */
/**
 * @typedef {string | Expr} Expression
 * @typedef {Expression | Expression[] | Options} Argument Expressions; or, as the last argument, the verb's options.
 */

/**
 * The options that end a verb's arguments, and the other arguments as one list under `key`.
 * @param {string} method
 * @param {string} key
 * @param {Argument[]} given
 * @returns {Options}
 */
export function listed(method, key, given) {
  const last = given.at(-1);
  const list = (isPlainObject(last) ? given.slice(0, -1) : given).flat();
  for (const item of list) expect(isExpression(item), method, "names or expressions (dt.expr fills in a ?)", item);
  return { ...(isPlainObject(last) ? last : {}), [key]: list };
}

/** @param {unknown} value */
export const isExpression = (value) => typeof value === "string" || value instanceof Expr;

/**
 * Checks an argument that a verb needs. A group is copied, since a dataset never changes.
 * @param {string} method
 * @param {"int" | "group" | "any"} kind
 * @param {unknown} value
 */
export function required(method, kind, value) {
  if (kind === "int") expect(typeof value === "number" || typeof value === "bigint", method, "a count", value);
  if (kind === "group") expect(isPlainObject(value), method, 'an object like { old: "new" }', value);
  if (kind === "any") expect(isExpression(value), method, "an expression", value);
  return isPlainObject(value) ? { ...value } : value;
}

/**
 * For an option that names a column: `true` stands for the option's own name, and `false` for no column.
 * @param {Options} options
 * @param {string} key
 */
export function defaultName(options, key) {
  return { ...options, [key]: options[key] === true ? key : options[key] || undefined };
}
