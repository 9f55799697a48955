// The shuffle alone: async producers, one exchange by key, and an async consumer for each partition.
import { Dataset } from "./dataset.js";
import { expect, misuse } from "./errors.js";
import { checked } from "./options.js";

/** @import { Row } from "./batches.js" */
/** @import { Engine } from "./engine.js" */
/** @import { JobOptions, Status } from "./job.js" */
/** @import { Emit } from "./runner.js" */
/** @import { Runtime } from "./runtime.js" */
/**
 * @typedef {JobOptions & {
 *   key?: string | string[], partitions?: number, sort?: string | string[], combine?: string | string[] | boolean,
 *   schema?: string,
 * }} ShuffleOptions
 */

export class Shuffle {
  #engine;
  #runtime;
  #settings;
  #schema;
  #jobOptions;
  /** @type {Dataset[]} */
  #producers = [];
  /** @type {((rows: AsyncIterable<Row>, partition: number) => unknown) | undefined} */
  #consume;

  /**
   * @param {Engine} engine
   * @param {Runtime} runtime
   * @param {ShuffleOptions} options
   */
  constructor(engine, runtime, { key, partitions, sort, combine, schema, ...jobOptions }) {
    // As a job option, `combine` is a switch.
    const isSwitch = typeof combine === "boolean";
    this.#engine = engine;
    this.#runtime = runtime;
    this.#settings = { key, partitions, sort, combine: isSwitch ? undefined : combine };
    this.#schema = schema;
    this.#jobOptions = isSwitch ? { ...jobOptions, combine } : jobOptions;
  }

  /** Adds a producer, which `await emit(row)` holds back while the shuffle is full. @param {(emit: Emit) => unknown} produce */
  producer(produce) {
    this.#producers.push(this.#engine.generate(produce, { schema: this.#schema }));
    return this;
  }

  /** @param {(rows: AsyncIterable<Row>, partition: number) => unknown} consume Runs for each partition, from 0. */
  consumer(consume) {
    expect(typeof consume === "function", "consumer", "a function", consume);
    if (this.#consume) throw misuse("a shuffle has one consumer function, which runs for each partition");
    this.#consume = consume;
    return this;
  }

  /** The rows that the consumers would get, to go on from with other verbs. */
  dataset() {
    if (this.#producers.length === 0) throw misuse("the shuffle has no producer; add one with producer(fn)");
    const inputs = this.#producers.map(Dataset.planOf);
    return new Dataset({ runtime: this.#runtime, verb: "shuffle", settings: this.#settings, inputs });
  }

  /** @param {JobOptions} [options] */
  start(options) {
    if (!this.#consume) throw misuse("the shuffle has no consumer; add one with consumer(fn)");
    return this.dataset().startEachPartition(this.#consume, { ...this.#jobOptions, ...checked("shuffle", options) });
  }

  /**
   * @param {JobOptions} [options]
   * @returns {Promise<Status>}
   */
  async run(options) {
    return this.start(options).result();
  }
}
