// A dataset's plan is plain JavaScript, and becomes the core's only while a job starts. So the WebAssembly heap never
// waits for the garbage collector, except under `cache`, whose rows belong to a lasting dataset of the core's.
import { misuse } from "./errors.js";
import { withOptions } from "./options.js";

/** @import { NamedInput } from "./inputs.js" */
/** @import { Runtime } from "./runtime.js" */
/** @import { Opener } from "./storage.js" */
/** @import { Server } from "./requests.js" */
/**
 * @typedef {object} Plan
 * @property {Runtime} runtime
 * @property {string} verb
 * @property {object} settings
 * @property {Plan[]} inputs
 * @property {NamedInput[]} [files] Of `read`.
 * @property {string} [json] Of `load`.
 * @property {Server} [serve] The user's rows or function.
 * @property {{ dataset: number, nativePlan: NativePlan }} [cached] Of `cache`, once a job has used it.
 */

/** @type {FinalizationRegistry<() => void>} */
const forgottenCaches = new FinalizationRegistry((release) => release());

/** The core's form of a plan, with what its jobs must serve. */
export class NativePlan {
  /** @type {Map<string, Opener>} */
  inputs = new Map();
  /** @type {Map<number, Server>} */
  servers = new Map();
  /** @type {Map<Plan, number>} */
  #datasets = new Map();
  #names;

  /** @param {Set<string>} [names] Those that are in use. */
  constructor(names = new Set()) {
    this.#names = names;
  }

  /**
   * Lends `use` the plan as a dt_dataset.
   * @template T
   * @param {Plan} plan
   * @param {(dataset: number) => T} use
   */
  with(plan, use) {
    if (!plan.runtime.engine) throw misuse("the engine has been closed");
    try {
      return use(this.#convert(plan));
    } finally {
      for (const dataset of this.#datasets.values()) plan.runtime.native.c.dt_dataset_free(dataset);
      this.#datasets.clear();
    }
  }

  /**
   * @param {Plan} plan
   * @returns {number}
   */
  #convert(plan) {
    if (plan.verb === "cache") return this.#convertCache(plan);
    const dataset = this.#datasets.get(plan) ?? this.#make(plan);
    this.#datasets.set(plan, dataset);
    return dataset;
  }

  /** @param {Plan} plan */
  #make(plan) {
    const { native } = plan.runtime;
    if (plan.json !== undefined) return native.make("dt_dataset_load", ...native.lend(plan.json), 0);
    const inputs = plan.inputs.map((each) => this.#convert(each));
    if (plan.verb === "shuffle") {
      return withOptions(native, plan.settings, (given) =>
        native.make("dt_dataset_shuffle", given, native.lendWords(inputs), inputs.length),
      );
    }
    const [input = 0, other = 0] = inputs;
    const settings = { ...plan.settings };
    if (plan.files) Object.assign(settings, { path: plan.files.map((file) => this.#name(file, plan.runtime)) });
    if (plan.serve) {
      const handle = ++plan.runtime.lastHandle;
      Object.assign(settings, { handle });
      this.servers.set(handle, plan.serve);
    }
    return withOptions(native, settings, (given) =>
      native.make("dt_dataset_new", ...native.lend(plan.verb), given, input, other),
    );
  }

  /** @param {Plan} plan */
  #convertCache(plan) {
    plan.cached ??= this.#makeCache(plan);
    for (const [name, open] of plan.cached.nativePlan.inputs) this.inputs.set(name, open);
    for (const [handle, serve] of plan.cached.nativePlan.servers) this.servers.set(handle, serve);
    return plan.cached.dataset;
  }

  /** @param {Plan} plan */
  #makeCache(plan) {
    const { runtime } = plan;
    const nativePlan = new NativePlan(this.#names);
    const dataset = nativePlan.with(plan.inputs[0], (input) =>
      withOptions(runtime.native, plan.settings, (given) =>
        runtime.native.make("dt_dataset_new", ...runtime.native.lend("cache"), given, input, 0),
      ),
    );
    const names = [...nativePlan.inputs.keys()].filter((name) => !runtime.cachedNames.has(name));
    for (const name of names) runtime.cachedNames.add(name);
    forgottenCaches.register(plan, releaser(runtime, dataset, names));
    return { dataset, nativePlan };
  }

  /**
   * Two inputs with one name become "a.csv" and "(2) a.csv".
   * @param {NamedInput} file
   * @param {Runtime} runtime
   */
  #name(file, runtime) {
    if (!file.open && this.inputs.has(file.name)) {
      throw misuse(`a File and a path are both named ${file.name}; write the path as ./${file.name}`);
    }
    let { name } = file;
    for (let copy = 2; file.open && (this.#names.has(name) || runtime.cachedNames.has(name)); copy++) {
      name = `(${copy}) ${file.name}`;
    }
    this.#names.add(name);
    if (file.open) this.inputs.set(name, file.open);
    return name;
  }
}

/**
 * Stands apart so that the closure holds no plan.
 * @param {Runtime} runtime
 * @param {number} dataset
 * @param {string[]} names
 */
function releaser(runtime, dataset, names) {
  return () => {
    runtime.native.c.dt_dataset_free(dataset);
    for (const name of names) runtime.cachedNames.delete(name);
  };
}

/** @param {Plan} plan */
export function savePlan(plan) {
  const { native } = plan.runtime;
  return new NativePlan().with(plan, (dataset) => native.makeText("dt_dataset_save", dataset));
}
