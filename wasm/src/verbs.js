// Generated from core/logical/verbs.c by scripts/verbs. Do not edit.
import { defaultName, listed, required } from "./arguments.js";
import { checked } from "./options.js";

/** @import { Argument, Expression } from "./arguments.js" */
/** @import { Dataset } from "./dataset.js" */
/**
 * @typedef {{ format?: string, delimiter?: string, header?: boolean, decimal?: "." | "," | string & {},
 *   quote?: string | number | boolean, escape?: string | number | boolean, skip?: number, dateFormat?: string,
 *   timezone?: string, encoding?: string,
 *   nullValues?: string | number | boolean | Array<string | number | boolean>, types?: Record<string, string>,
 *   infer?: "auto" | "all" | "none" | string & {}, filename?: string | number | boolean,
 *   onError?: "fail" | "skip" | "replace" | string & {}, multiline?: boolean, path?: string, partition?: number,
 *   [option: string]: unknown }} ReadOptions
 * @typedef {{ fraction?: number, seed?: number, rows?: number, }} SampleOptions
 * @typedef {{ on?: Expression | Array<Expression>, leftOn?: Expression | Array<Expression>,
 *   rightOn?: Expression | Array<Expression>, where?: Expression, asof?: Expression, tolerance?: string | number,
 *   how?: "inner" | "left" | "right" | "full" | "semi" | "anti" | "cross",
 *   strategy?: "auto" | "hash" | "merge" | "broadcast", suffix?: string, }} JoinOptions
 * @typedef {{ all?: boolean, }} IntersectOptions
 * @typedef {{ all?: boolean, }} ExceptOptions
 * @typedef {{ types?: Record<string, string>, onError?: "error" | "skip" | "null", }} ExtractOptions
 * @typedef {{ outer?: boolean, index?: string | boolean, type?: string, }} ExplodeOptions
 * @typedef {{ by?: Expression | Array<Expression>, on?: Expression, agg?: Expression | Array<Expression>,
 *   values?: string | number | bigint | boolean | Date | null | Array<string | number | bigint | boolean | Date | null>, }} PivotOptions
 * @typedef {{ columns?: string | Array<string>, keep?: string | Array<string>, name?: string, value?: string,
 *   keepNulls?: boolean, }} UnpivotOptions
 * @typedef {{ size?: string, every?: string, }} HopOptions
 * @typedef {{ gap?: string, by?: Expression | Array<Expression>, }} SessionOptions
 */

export class Verbs {
  #derive;

  /** @param {(verb: string, settings: object, ...others: Dataset[]) => Dataset} derive */
  constructor(derive) {
    this.#derive = derive;
  }

  /** Makes these the columns. @param {...Argument} expressions */
  select(...expressions) {
    return this.#derive("select", listed("select", "expr", expressions));
  }

  /** Adds columns, or replaces those of the same name. @param {...Argument} expressions */
  with(...expressions) {
    return this.#derive("with", listed("with", "expr", expressions));
  }

  /** Leaves these columns out. @param {...(string | string[])} names */
  drop(...names) {
    return this.#derive("drop", listed("drop", "name", names));
  }

  /**
   * Renames columns.
   * `names` has each new name under the old one.
   * @param {Record<string, string>} names
   */
  rename(names) {
    return this.#derive("rename", { names: required("rename", "group", names) });
  }

  /** Keeps the first rows. @param {number} count */
  limit(count) {
    return this.#derive("limit", { count: required("limit", "int", count) });
  }

  /**
   * A random share of the rows, or exactly so many `rows`, the same for the same seed.
   * @param {number | SampleOptions} [fraction]
   * @param {number} [seed]
   */
  sample(fraction, seed) {
    return this.#derive("sample", {
      seed,
      ...(typeof fraction === "object" ? checked("sample", fraction) : { fraction }),
    });
  }

  /** A stable sort, by keys such as "total desc nulls first". @param {...Argument} keys */
  sort(...keys) {
    return this.#derive("sort", listed("sort", "key", keys));
  }

  /** Sorts each partition. @param {...Argument} keys */
  sortWithin(...keys) {
    return this.#derive("sort_within", listed("sortWithin", "key", keys));
  }

  /**
   * Pairs the rows whose keys are equal.
   * `where` is part of the match, as in "left.a < right.b".
   * `asof`, as in "left.at >= right.at", takes only the nearest right row that meets it.
   * `tolerance` is how far away that may be: a number, or an interval such as "5 minutes".
   * `suffix` ends the name of a right column that the left has too. It is "_right" by default.
   * @param {Dataset} other
   * @param {JoinOptions} options
   */
  join(other, options) {
    return this.#derive("join", checked("join", options), other);
  }

  /** Keeps the first row of each key, or of each whole row. @param {...Argument} keys */
  distinct(...keys) {
    return this.#derive("distinct", listed("distinct", "key", keys));
  }

  /**
   * Keeps duplicates, and matches columns by name.
   * @param {Dataset} other
   * @param {never} [options]
   */
  union(other, options) {
    return this.#derive("union", checked("union", options), other);
  }

  /**
   * The rows that the other dataset has too.
   * `all` keeps duplicates.
   * @param {Dataset} other
   * @param {IntersectOptions} [options]
   */
  intersect(other, options) {
    return this.#derive("intersect", checked("intersect", options), other);
  }

  /**
   * The rows that the other dataset lacks.
   * `all` keeps duplicates.
   * @param {Dataset} other
   * @param {ExceptOptions} [options]
   */
  except(other, options) {
    return this.#derive("except", checked("except", options), other);
  }

  /**
   * Merges neighbouring partitions, with no exchange.
   * @param {number} count
   * @param {never} [options]
   */
  coalesce(count, options) {
    return this.#derive("coalesce", { ...checked("coalesce", options), count: required("coalesce", "int", count) });
  }

  /**
   * Places rows by hash as Spark does, or round-robin with no key.
   * @param {number} count
   * @param {...Argument} keys
   */
  repartition(count, ...keys) {
    return this.#derive("repartition", {
      ...listed("repartition", "key", keys),
      count: required("repartition", "int", count),
    });
  }

  /**
   * Places rows by ranges of the keys.
   * @param {number} count
   * @param {...Argument} keys
   */
  repartitionByRange(count, ...keys) {
    return this.#derive("repartition_by_range", {
      ...listed("repartitionByRange", "key", keys),
      count: required("repartitionByRange", "int", count),
    });
  }

  /**
   * Keeps the rows in the engine for later jobs.
   * `level` is "memory_and_disk" by default. At "memory", evicted rows are computed again.
   * @param {"memory_and_disk" | "memory" | "disk"} [level]
   */
  cache(level) {
    return this.#derive("cache", { level });
  }

  /**
   * A column for each named group of a regular expression.
   * `types` gives groups their types by name, where "*" stands for all others. They are text by default.
   * `on_error` is for a row that does not match or convert: "skip" leaves it out, and "null" gives NULLs.
   * @param {Expression} column
   * @param {string} pattern
   * @param {ExtractOptions} [options]
   */
  extract(column, pattern, options) {
    return this.#derive("extract", {
      ...checked("extract", options),
      column: required("extract", "any", column),
      pattern,
    });
  }

  /**
   * One row for each element of a list, map or JSON array, as in "tags as tag".
   * `outer` keeps a row whose list is empty or NULL, with a NULL element.
   * `index` names a column for the element's position, from 0. True names it "index".
   * `type` casts the elements. Those of a JSON array are `json`, and those of a map are structs.
   * @param {Expression} expression
   * @param {ExplodeOptions} [options]
   */
  explode(expression, options) {
    return this.#derive("explode", {
      ...defaultName(checked("explode", options), "index"),
      expr: required("explode", "any", expression),
    });
  }

  /**
   * A column for each value of `on`, and a row for each group.
   * `by` has the keys of the groups. They are all other columns by default.
   * `agg` fills the cells. It is "count(*)" by default.
   * `values` lists those that get columns, in order. Without it, a pass over the rows finds them.
   * @param {PivotOptions} options
   */
  pivot(options) {
    return this.#derive("pivot", checked("pivot", options));
  }

  /**
   * A row for each value of these columns, with the column's name.
   * `keep` lists the other columns, in place of `columns`.
   * `name` is what the column of names is called, "name" by default.
   * `value` is what the column of values is called, "value" by default.
   * `keep_nulls` gives a NULL a row too.
   * @param {UnpivotOptions} options
   */
  unpivot(options) {
    return this.#derive("unpivot", checked("unpivot", options));
  }

  /** A row for each column: its type, counts, extremes, mean and most frequent value. */
  describe() {
    return this.#derive("describe", {});
  }

  /**
   * A copy of the row for each window that holds it, with `window_start` and `window_end`.
   * `size` is the length of a window, such as "10 minutes".
   * `every` is the time from one window's start to the next. It is `size` by default.
   * @param {Expression} time
   * @param {HopOptions} [options]
   */
  hop(time, options) {
    return this.#derive("hop", { ...checked("hop", options), time: required("hop", "any", time) });
  }

  /**
   * Adds `session_start` and `session_end`, the first and last time of the row's session.
   * `gap` is the longest pause within a session, such as "30 minutes".
   * `by` has the keys, each of which has sessions of its own.
   * @param {Expression} time
   * @param {SessionOptions} [options]
   */
  session(time, options) {
    return this.#derive("session", { ...checked("session", options), time: required("session", "any", time) });
  }
}
