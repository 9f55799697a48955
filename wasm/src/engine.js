// An engine: a memory budget, the defaults of the jobs that share it, and the sources of its datasets.
import { required } from "./arguments.js";
import { Dataset } from "./dataset.js";
import { expect, misuse } from "./errors.js";
import { Inlet, inletChunks } from "./inlet.js";
import { nameInput } from "./inputs.js";
import { checked, Expr, withOptions } from "./options.js";
import { Runtime } from "./runtime.js";
import { Shuffle } from "./shuffle.js";
import { arrayServer, iterableServer, producerServer } from "./sources.js";
import { takeStrategy } from "./strategy.js";

/** @import { Row } from "./batches.js" */
/** @import { Input } from "./inputs.js" */
/** @import { JobOptions } from "./job.js" */
/** @import { Plan } from "./plan.js" */
/** @import { Emit } from "./runner.js" */
/** @import { Platform } from "./runtime.js" */
/** @import { ShuffleOptions } from "./shuffle.js" */
/** @import { Strategy } from "./strategy.js" */
/** @import { ReadOptions } from "./verbs.js" */
/**
 * @typedef {JobOptions & {
 *   memory?: string | number, tempDir?: string, maxSpill?: string | number, log?: "off" | "warnings" | "info",
 *   pools?: Record<string, { mode?: "fifo" | "fair", weight?: number }>,
 * }} EngineOptions
 * @typedef {EngineOptions & { wasm?: WebAssembly.Module | BufferSource }} OpenOptions
 * @typedef {{ schema?: string }} SourceOptions Without a schema, columns are typed by their values.
 */

/**
 * @param {Platform} platform
 * @param {OpenOptions} [options]
 */
export async function openEngine(platform, options) {
  const { wasm, ...settings } = checked("open", options);
  const runtime = new Runtime(platform);
  const module =
    wasm instanceof WebAssembly.Module ? wasm : await (wasm ? WebAssembly.compile(wasm) : platform.compile());
  await runtime.start(module);
  const engine = new Engine(runtime);
  engine.configure({ "udf.dispatcher": "host", ...settings });
  return engine;
}

export class Engine {
  #runtime;

  /** @param {Runtime} runtime */
  constructor(runtime) {
    this.#runtime = runtime;
    this.version = runtime.native.text(runtime.native.c.dt_version());
  }

  /** Changes the options that are given. Job options become the defaults of later jobs. @param {EngineOptions} options */
  configure(options) {
    const runtime = this.#runtime;
    const { native, defaults } = runtime;
    const { onProgress = defaults.onProgress, ...settings } = checked("configure", options);
    const strategy = takeStrategy(settings) ?? defaults.strategy;
    if (!runtime.engine) throw misuse("the engine has been closed");
    withOptions(native, settings, (given) =>
      native.check(native.c.dt_engine_configure(runtime.engine, given, native.error)),
    );
    runtime.defaults = { onProgress, strategy };
    runtime.hasPools ||= settings.pools !== undefined;
  }

  /**
   * Lets the option `strategy` name a function that chooses the mode of a job under "auto".
   * @param {string} name
   * @param {Strategy} decide
   */
  strategy(name, decide) {
    expect(typeof name === "string", "strategy", "a name", name);
    expect(typeof decide === "function", "strategy", "a function", decide);
    const runtime = this.#runtime;
    const { native } = runtime;
    if (!runtime.engine) throw misuse("the engine has been closed");
    const handle = ++runtime.lastHandle;
    native.check(native.c.dt_engine_name_strategy(runtime.engine, ...native.lend(name), BigInt(handle), native.error));
    runtime.strategies.set(handle, decide);
  }

  /**
   * @param {string} verb
   * @param {object} settings
   * @param {Partial<Plan>} [more]
   */
  #source(verb, settings, more) {
    return new Dataset({ runtime: this.#runtime, verb, settings, inputs: [], ...more });
  }

  /**
   * The rows of one input or several. A string is a file, a folder or a glob in Node, and otherwise a URL.
   * @param {Input | Inlet | Input[] | FileList} input
   * @param {ReadOptions} [options]
   */
  read(input, options) {
    const isList = Array.isArray(input) || (typeof FileList === "function" && input instanceof FileList);
    const inputs = isList ? Array.from(/** @type {Input[]} */ (input)) : [/** @type {Input} */ (input)];
    if (inputs.length === 0) throw misuse("read was given a list with no files in it");
    const files = inputs.map((each) => nameInput(inletChunks.get(Object(each)) ?? each, this.#runtime.platform));
    const { path, ...settings } = checked("read", options); // The core's `path` is the files.
    return this.#source("read", path === undefined ? settings : { ...settings, jsonPath: path }, { files });
  }

  /**
   * One text column, `line`.
   * @param {Input | Inlet | Input[] | FileList} input
   * @param {ReadOptions} [options]
   */
  lines(input, options) {
    return this.read(input, { ...checked("lines", options), format: "lines" });
  }

  /** The column `id`, from 0 to `count` - 1. @param {number} count */
  range(count) {
    return this.#source("range", { count: required("range", "int", count) });
  }

  /**
   * @param {Iterable<Row> | AsyncIterable<Row> | ReadableStream<Row>} rows An array is not copied.
   * @param {SourceOptions} [options]
   */
  from(rows, options) {
    const settings = checked("from", options);
    const schema = settings.schema ?? "";
    if (Array.isArray(rows))
      return this.#source(
        "host",
        { ...settings, repeatable: true, count: rows.length },
        { serve: arrayServer(rows, schema) },
      );
    const isIterable =
      typeof rows === "object" && rows !== null && (Symbol.iterator in rows || Symbol.asyncIterator in rows);
    expect(
      isIterable || Object(rows) instanceof ReadableStream,
      "from",
      "an array, an iterable or a stream of rows",
      rows,
    );
    return this.#source("host", settings, { serve: iterableServer(rows, schema) });
  }

  /**
   * Each job runs `produce`, which `await emit(row)` holds back while the engine is full.
   * @param {(emit: Emit) => unknown} produce
   * @param {SourceOptions} [options]
   */
  generate(produce, options) {
    expect(typeof produce === "function", "generate", "a function", produce);
    const settings = checked("generate", options);
    return this.#source("host", settings, { serve: producerServer(produce, settings.schema ?? "") });
  }

  /** @param {SourceOptions & { bytes?: boolean }} [options] With `bytes` it takes the chunks of a file, for `read`. */
  inlet(options) {
    return new Inlet(this.#runtime, checked("inlet", options));
  }

  /** @param {ShuffleOptions} [options] */
  shuffle(options) {
    return new Shuffle(this, this.#runtime, checked("shuffle", options));
  }

  /** The dataset that `plan()` saved. @param {string} json */
  load(json) {
    expect(typeof json === "string", "load", "the JSON of a plan", json);
    return this.#source("load", {}, { json });
  }

  /**
   * An expression with a value for each of its `?`.
   * @param {string} text
   * @param {...unknown} values
   */
  expr(text, ...values) {
    return new Expr(text, values);
  }

  /** Cancels the engine's jobs, and gives up its caches and its temporary file. */
  async close() {
    const runtime = this.#runtime;
    const { engine } = runtime;
    runtime.engine = 0;
    await Promise.all([...runtime.jobs].map((job) => job.cancel()));
    runtime.native.c.dt_engine_free(engine);
  }
}
