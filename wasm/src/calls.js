// How each verb calls the user's function: the loops that turn one call of the core into many of JavaScript's.
// They await only what is a promise, so a function that is not async costs no turn of the microtask queue.
import { isRow } from "./builder.js";
import { DovetailError, kindOf } from "./errors.js";
import { Runner, refuseReturnedRows } from "./runner.js";

/** @import { BatchReader, Row } from "./batches.js" */
/** @import { Call, Server } from "./requests.js" */
/** @typedef {(...values: any[]) => any} UserFunction */

/**
 * @param {any} value
 * @returns {value is PromiseLike<any>}
 */
function isPromise(value) {
  return typeof value?.then === "function";
}

/**
 * @param {string} verb
 * @param {string} wanted
 * @param {unknown} given
 */
function badResult(verb, wanted, given) {
  return new DovetailError("bad_data", `${verb}: its function must return ${wanted}, not ${kindOf(given)}`);
}

/** Reads one input of a call as rows, a group at a time. A partition is one group, number 0. */
class Cursor {
  #runner;
  #input;
  #keyCount;
  /** @type {{ rows: Row[], keys?: Row[], groups?: number[] }} */
  #batch = { rows: [] };
  #at = 0;
  #hasEnded = false;

  /**
   * @param {Runner} runner
   * @param {number} input
   * @param {number} [keyCount] Of a call that has groups.
   */
  constructor(runner, input, keyCount) {
    this.#runner = runner;
    this.#input = input;
    this.#keyCount = keyCount;
  }

  /** Whether `fetch` must come before any other use. */
  get isDry() {
    return this.#at === this.#batch.rows.length && !this.#hasEnded;
  }

  /** The next row's, or Infinity at the end. */
  get group() {
    return this.#hasEnded ? Infinity : (this.#batch.groups?.[this.#at] ?? 0);
  }

  get key() {
    return /** @type {Row[]} */ (this.#batch.keys)[this.#at];
  }

  take() {
    return this.#batch.rows[this.#at++];
  }

  async fetch() {
    while (this.isDry) {
      // A partition may be a trickle, whose results must not wait for more.
      if (this.#keyCount === undefined) this.#runner.flush();
      const batch = await this.#runner.read(this.#input, (reader) => this.#copy(reader));
      this.#hasEnded = !batch;
      this.#batch = batch ?? { rows: [] };
      this.#at = 0;
    }
  }

  /**
   * @param {number} group
   * @returns {AsyncGenerator<Row, void, undefined>} Those of that group, which are none unless the cursor is in it.
   */
  async *rows(group) {
    for (;;) {
      if (this.isDry) await this.fetch();
      if (this.group !== group) return;
      yield this.take();
      const pause = this.#runner.pace();
      if (pause) await pause;
    }
  }

  /** @param {number} group */
  async skip(group) {
    for (;;) {
      if (this.isDry) await this.fetch();
      if (this.group !== group) return;
      this.take();
    }
  }

  /** @param {BatchReader} reader */
  #copy(reader) {
    if (this.#keyCount === undefined) return { rows: reader.rows() };
    const numbers = reader.names.length - 1;
    const keys = numbers - this.#keyCount;
    return { rows: reader.rows(0, keys), keys: reader.rows(keys, numbers), groups: reader.values(numbers) };
  }
}

/**
 * @param {Row[]} rows
 * @param {(row: Row) => unknown} call
 * @param {(result: unknown) => Promise<void> | undefined} use
 */
async function eachRow(rows, call, use) {
  for (const row of rows) {
    const result = call(row);
    const pause = use(isPromise(result) ? await result : result);
    if (pause) await pause;
  }
}

/**
 * @param {Runner} runner
 * @param {unknown} columns
 */
async function emitColumns(runner, columns) {
  if (!isRow(columns)) throw badResult("mapBatches", "columns, as { name: [1, 2] }", columns);
  const lists = /** @type {[string, ArrayLike<unknown>][]} */ (Object.entries(columns));
  const length = lists[0]?.[1]?.length ?? 0;
  for (const [name, list] of lists) {
    if (!Array.isArray(list) && !ArrayBuffer.isView(list))
      throw badResult("mapBatches", `an array for "${name}"`, list);
    if (list.length === length) continue;
    const lengths = `"${lists[0][0]}" has ${length} values and "${name}" has ${list.length}`;
    throw new DovetailError("bad_data", `mapBatches: its columns must be equally long, but ${lengths}`);
  }
  const row = Object.fromEntries(lists.map(([name]) => [name, /** @type {unknown} */ (null)]));
  for (let index = 0; index < length; index++) {
    for (const [name, list] of lists) row[name] = list[index];
    const pause = runner.emit(row);
    if (pause) await pause;
  }
}

/** @param {BatchReader} reader */
const asRows = (reader) => reader.rows();

/**
 * For each method: the core's verb, the form of the batch that a call starts with, and the loop.
 * @satisfies {Record<string, {
 *   verb: string,
 *   first?: (reader: BatchReader) => unknown,
 *   loop: (fn: UserFunction, runner: Runner, call: Call, first: any) => unknown,
 * }>}
 */
export const METHODS = {
  filter: {
    verb: "filter_by",
    first: asRows,
    loop: (fn, runner, _, rows) => eachRow(rows, fn, (keep) => runner.emit(Boolean(keep))),
  },
  map: {
    verb: "map",
    first: asRows,
    loop: (fn, runner, _, rows) =>
      eachRow(rows, fn, (row) => {
        if (!isRow(row)) throw badResult("map", "a row (use flatMap to leave some out)", row);
        return runner.emit(row);
      }),
  },
  flatMap: {
    verb: "map",
    first: asRows,
    loop: (fn, runner, _, rows) =>
      eachRow(
        rows,
        (row) => fn(row, runner.emit),
        (result) => {
          if (Array.isArray(result)) for (const row of result) runner.emit(row);
          else refuseReturnedRows("flatMap", result);
          return runner.pace();
        },
      ),
  },
  mapBatches: {
    verb: "map",
    first: (reader) => [Object.fromEntries(reader.names.map((name, at) => [name, reader.values(at)])), reader.length],
    loop: async (fn, runner, _, [columns, length]) => emitColumns(runner, await fn(columns, length)),
  },
  mapPartitions: {
    verb: "map_partitions",
    loop: async (fn, runner, call) =>
      refuseReturnedRows("mapPartitions", await fn(new Cursor(runner, 0).rows(0), runner.emit, call.partition)),
  },
  eachPartition: {
    verb: "each_partition",
    loop: (fn, runner, call) => fn(new Cursor(runner, 0).rows(0), call.partition),
  },
  mapGroups: {
    verb: "map_groups",
    async loop(fn, runner, call) {
      const cursor = new Cursor(runner, 0, call.keyCount);
      for (await cursor.fetch(); cursor.group !== Infinity; await runner.pace()) {
        const { group } = cursor;
        refuseReturnedRows("mapGroups", await fn(cursor.key, cursor.rows(group), runner.emit));
        await cursor.skip(group);
      }
    },
  },
  cogroup: {
    verb: "cogroup",
    async loop(fn, runner, call) {
      const [left, right] = [0, 1].map((input) => new Cursor(runner, input, call.keyCount));
      await left.fetch();
      await right.fetch();
      for (; Math.min(left.group, right.group) !== Infinity; await runner.pace()) {
        const { group, key } = left.group <= right.group ? left : right;
        refuseReturnedRows("cogroup", await fn(key, left.rows(group), right.rows(group), runner.emit));
        await left.skip(group);
        await right.skip(group);
      }
    },
  },
  reduce: {
    verb: "reduce",
    async loop(fn, runner, call) {
      const cursor = new Cursor(runner, 0, call.keyCount);
      await cursor.fetch();
      while (cursor.group !== Infinity) {
        const { group, key } = cursor;
        let total = cursor.take();
        for (;;) {
          if (cursor.isDry) await cursor.fetch();
          if (cursor.group !== group) break;
          const result = fn(total, cursor.take());
          const row = isPromise(result) ? await result : result;
          if (!isRow(row)) throw badResult("reduce", "a row", row);
          total = { ...row, ...key };
          const pause = runner.pace();
          if (pause) await pause;
        }
        const pause = runner.emit(total);
        if (pause) await pause;
      }
    },
  },
};

/**
 * @param {keyof typeof METHODS} name
 * @param {UserFunction} fn
 * @returns {Server}
 */
export function callServer(name, fn) {
  const method = METHODS[name];
  return (context) => {
    /** @type {Map<bigint, Runner>} */
    const runners = new Map();
    return {
      serve(request) {
        const call = /** @type {Call} */ (request.call);
        let runner = runners.get(call.id);
        if (!runner) {
          /** @type {unknown} */
          let first; // The runner starts its body only after this turn.
          runner = new Runner(context, call.schema, (own) => method.loop(fn, own, call, /** @type {any} */ (first)));
          runner.onClose = () => runners.delete(call.id);
          runners.set(call.id, runner);
          if ("first" in method) first = runner.copyInput(request.rows, /** @type {UserFunction} */ (method.first));
        }
        runner.serve(request);
      },
      close() {
        for (const runner of runners.values()) runner.close();
      },
    };
  };
}
