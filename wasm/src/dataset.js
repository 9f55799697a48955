// Datasets: immutable plans, the verbs that call a function, and the actions. The other verbs are in verbs.js.
import { isExpression, listed } from "./arguments.js";
import { callServer, METHODS } from "./calls.js";
import { expect, misuse } from "./errors.js";
import { Job } from "./job.js";
import { checked, Expr } from "./options.js";
import { savePlan } from "./plan.js";
import { Verbs } from "./verbs.js";

/** @import { Argument, Expression } from "./arguments.js" */
/** @import { Batch, Row, Schema } from "./batches.js" */
/** @import { UserFunction } from "./calls.js" */
/** @import { JobOptions, Output, StartOptions, Status, WriteOptions } from "./job.js" */
/** @import { Options } from "./options.js" */
/** @import { Plan } from "./plan.js" */
/** @import { Emit } from "./runner.js" */
/** @typedef {{ schema?: string }} MapOptions A schema is like "word text, n int64", or "*, n int64". */

const WIDEST_CELL = 60;

/**
 * @param {string} verb
 * @param {object} settings
 * @param {Plan[]} inputs
 * @param {Plan["serve"]} [serve]
 */
function derive(verb, settings, inputs, serve) {
  return new Dataset({ runtime: inputs[0].runtime, verb, settings, inputs, serve });
}

/**
 * @param {keyof typeof METHODS} name
 * @param {UserFunction} fn
 * @param {object} settings
 * @param {Plan[]} inputs
 */
function apply(name, fn, settings, inputs) {
  expect(typeof fn === "function", name, "a function", fn);
  return derive(METHODS[name].verb, { ...settings, name }, inputs, callServer(name, fn));
}

export class Dataset extends Verbs {
  #plan;

  /** @param {Plan} plan */
  constructor(plan) {
    super((verb, settings, ...others) => derive(verb, settings, others.length ? this.#pair(verb, others[0]) : [plan]));
    this.#plan = plan;
  }

  /** For the package's own use. @param {Dataset} dataset */
  static planOf(dataset) {
    return dataset.#plan;
  }

  /**
   * @param {string} verb
   * @param {Dataset} other
   */
  #pair(verb, other) {
    expect(other instanceof Dataset, verb, "another dataset", other);
    if (other.#plan.runtime !== this.#plan.runtime) throw misuse(`${verb}: the datasets belong to two engines`);
    return [this.#plan, other.#plan];
  }

  // Verbs

  /**
   * Keeps the rows for which the expression or the function is true.
   * @param {Expression | ((row: Row) => unknown)} test
   * @param {...unknown} values One for each `?`, or an array for `in ?`.
   */
  filter(test, ...values) {
    if (typeof test === "function") return apply("filter", test, {}, [this.#plan]);
    expect(isExpression(test), "filter", "an expression or a function", test);
    const expr = values.length > 0 ? new Expr(/** @type {string} */ (test), values) : test;
    return derive("filter", { expr }, [this.#plan]);
  }

  /** Drops the rows that `cache` has kept. */
  uncache() {
    const { runtime, cached } = this.#plan;
    if (cached) runtime.native.c.dt_dataset_uncache(cached.dataset);
    return this;
  }

  /** @param {...Argument} keys */
  groupBy(...keys) {
    return new Grouped(this.#plan, listed("groupBy", "key", keys));
  }

  /** Aggregates all rows into one. @param {...Argument} aggregates */
  agg(...aggregates) {
    return this.groupBy().agg(...aggregates);
  }

  // Verbs that call a function, which may be async

  /**
   * @param {(row: Row) => Row | Promise<Row>} fn
   * @param {MapOptions} [options]
   */
  map(fn, options) {
    return apply("map", fn, checked("map", options), [this.#plan]);
  }

  /**
   * @param {(row: Row, emit: Emit) => unknown} fn Emits any number of rows, or returns an array of them.
   * @param {MapOptions} [options]
   */
  flatMap(fn, options) {
    return apply("flatMap", fn, checked("flatMap", options), [this.#plan]);
  }

  /**
   * @param {(columns: Record<string, any[]>, length: number) =>
   *   Record<string, ArrayLike<unknown>> | Promise<Record<string, ArrayLike<unknown>>>} fn
   * @param {MapOptions} [options]
   */
  mapBatches(fn, options) {
    return apply("mapBatches", fn, checked("mapBatches", options), [this.#plan]);
  }

  /**
   * @param {(rows: AsyncIterable<Row>, emit: Emit, partition: number) => unknown} fn
   * @param {MapOptions} [options]
   */
  mapPartitions(fn, options) {
    return apply("mapPartitions", fn, checked("mapPartitions", options), [this.#plan]);
  }

  /**
   * @param {Dataset} other
   * @param {MapOptions & { on: string | string[] }} options
   * @param {(key: Row, left: AsyncIterable<Row>, right: AsyncIterable<Row>, emit: Emit) => unknown} fn
   */
  cogroup(other, options, fn) {
    return apply("cogroup", fn, checked("cogroup", options), this.#pair("cogroup", other));
  }

  // Actions

  /** Returns a job at once. One that writes or collects runs by itself. @param {StartOptions} [options] */
  start(options) {
    return new Job(this.#plan, checked("start", options));
  }

  /**
   * @param {JobOptions} [options]
   * @returns {Promise<Row[]>}
   */
  async collect(options) {
    return this.start({ ...checked("collect", options), collect: true }).result();
  }

  /**
   * @param {JobOptions} [options]
   * @returns {Promise<number>}
   */
  async count(options) {
    return (await this.agg("count(*) as n").collect(options))[0].n;
  }

  /**
   * A path or a file handle holds its old content or all of the new. A stream is closed, or aborted on failure.
   * @param {Output} output
   * @param {WriteOptions} [options]
   * @returns {Promise<Status>}
   */
  async write(output, options) {
    expect(output, "write", "a path, a file handle or a WritableStream", output);
    return this.start({ ...checked("write", options), write: output }).result();
  }

  /**
   * The rows as the bytes of a file. The job starts at the first read, and works only as fast as the reader.
   * @param {WriteOptions} [options]
   * @returns {ReadableStream<Uint8Array>}
   */
  stream(options) {
    const settings = checked("stream", options);
    const { readable, writable } = new TransformStream();
    const reader = readable.getReader();
    /** @type {Job | undefined} */
    let job;
    /** @type {UnderlyingDefaultSource<Uint8Array>} */
    const source = {
      pull: async (controller) => {
        job ??= this.start({ ...settings, write: writable });
        const { done, value } = await reader.read();
        if (!done) return controller.enqueue(value);
        await job.result();
        controller.close();
      },
      cancel: async () => void (await Promise.allSettled([job?.cancel(), reader.cancel()])),
    };
    return new ReadableStream(source, { highWaterMark: 0 });
  }

  /**
   * The same bytes, whole. `new Response(stream()).blob()` would hide a failure behind "Failed to fetch".
   * @param {WriteOptions} [options]
   */
  async blob(options) {
    const settings = checked("blob", options);
    /** @type {Blob[]} As Blobs the parts leave JavaScript's heap, and a browser may keep them on disk. */
    let parts = [];
    // Unlike a stream, a file handle lets the job start over when a late value widens a column.
    const createWritable = () => {
      parts = [];
      const own = parts;
      return new WritableStream({ write: (bytes) => void own.push(new Blob([bytes])) });
    };
    await this.write(/** @type {any} */ ({ name: "blob.csv", createWritable }), settings);
    return new Blob(parts);
  }

  /**
   * Leaving the loop early cancels the job.
   * @param {JobOptions} [options]
   * @returns {AsyncGenerator<Row, void, undefined>}
   */
  rows(options) {
    return Job.rowsOf(() => this.start({ ...checked("rows", options), stream: true }));
  }

  /**
   * Leaving the loop early cancels the job.
   * @param {JobOptions} [options]
   * @returns {AsyncGenerator<Batch, void, undefined>}
   */
  async *batches(options) {
    yield* this.start({ ...checked("batches", options), stream: true }).batches();
  }

  /**
   * Runs `fn` once for each partition.
   * @param {(rows: AsyncIterable<Row>, partition: number) => unknown} fn
   * @param {JobOptions} [options]
   * @returns {Promise<Status>}
   */
  async eachPartition(fn, options) {
    return this.startEachPartition(fn, options).result();
  }

  /**
   * @param {(rows: AsyncIterable<Row>, partition: number) => unknown} fn
   * @param {JobOptions} [options]
   */
  startEachPartition(fn, options) {
    const consumed = apply("eachPartition", fn, {}, [this.#plan]);
    return consumed.start({ ...checked("eachPartition", options), collect: true });
  }

  /** @param {JobOptions} [options] */
  async #describe(options) {
    const job = this.start({ ...checked("schema", options), describe: true });
    await job.result();
    return job;
  }

  /** The columns, in order. Reads only as much as it takes to know their types. @param {JobOptions} [options] */
  async schema(options) {
    return /** @type {Schema} */ ((await this.#describe(options)).schema());
  }

  /** The plan as text, with what was detected in each file. @param {JobOptions} [options] */
  async explain(options) {
    return /** @type {string} */ ((await this.#describe(options)).explain());
  }

  /** The dataset as JSON, which `load` reads. */
  plan() {
    return savePlan(this.#plan);
  }

  /**
   * Prints the first rows as a table.
   * @param {number} [count]
   * @param {JobOptions} [options]
   */
  async show(count = 20, options = undefined) {
    expect(Number.isSafeInteger(count) && count >= 0, "show", "a whole number of rows", count);
    const table = { rows: count, cell_width: WIDEST_CELL };
    const lines = await this.limit(count + 1).collect({ ...checked("show", options), table });
    console.log("%s", lines.map(({ line }) => line).join("\n"));
  }
}

export class Grouped {
  #plan;
  #settings;

  /**
   * @param {Plan} plan
   * @param {Options} settings
   */
  constructor(plan, settings) {
    this.#plan = plan;
    this.#settings = settings;
  }

  /** One row for each group: its keys, then these. @param {...Argument} aggregates */
  agg(...aggregates) {
    return derive("aggregate", { ...this.#settings, ...listed("agg", "expr", aggregates) }, [this.#plan]);
  }

  /**
   * @param {(a: Row, b: Row) => Row | Promise<Row>} fn Also combines on the map side, so it must be associative.
   * @param {MapOptions} [options]
   */
  reduce(fn, options) {
    return apply("reduce", fn, { ...this.#settings, ...checked("reduce", options) }, [this.#plan]);
  }

  /**
   * @param {(key: Row, rows: AsyncIterable<Row>, emit: Emit) => unknown} fn A group may be larger than memory.
   * @param {MapOptions & { sort?: string | string[] }} [options]
   */
  mapGroups(fn, options) {
    return apply("mapGroups", fn, { ...this.#settings, ...checked("mapGroups", options) }, [this.#plan]);
  }
}
