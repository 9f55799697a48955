// A job, and the loop that steps it. A job frees its native part as soon as it ends, and keeps only its outcome.
// No pointer to a batch is held across an await, so a job can be ended at any moment.
import { BatchReader } from "./batches.js";
import { DovetailError, expect, hostError, messageOf, misuse } from "./errors.js";
import { writerFile } from "./files.js";
import { AGAIN, DONE, OK, RESTARTED } from "./native.js";
import { withOptions } from "./options.js";
import { NativePlan } from "./plan.js";
import { takeRequest } from "./requests.js";
import { JobFiles } from "./storage.js";
import { STRATEGY_HANDLE, strategyServer, takeStrategy } from "./strategy.js";

/** @import { Batch, Row, Schema } from "./batches.js" */
/** @import { Plan } from "./plan.js" */
/** @import { JobContext, Server } from "./requests.js" */
/** @import { Strategy } from "./strategy.js" */
/** @typedef {(progress: number, job: Job) => void} ProgressListener */
/** @typedef {string | URL | WritableStream | FileSystemFileHandle} Output */
/**
 * @typedef {{
 *   signal?: AbortSignal, onProgress?: ProgressListener, mode?: "auto" | "staged" | "pipelined", partitions?: number,
 *   exactDecimals?: boolean, batchSize?: number, compression?: "none" | "light" | "zlib", trace?: boolean, pool?: string,
 *   strategy?: string | Strategy, tags?: Record<string, unknown> | string[], [option: string]: unknown,
 * }} JobOptions
 * @typedef {JobOptions & { format?: "csv" | "tsv" | "jsonl" | "ndjson" | "json" | "lines" | "dvt", partitionBy?: string | string[] }} WriteOptions
 * @typedef {WriteOptions & { write?: Output, collect?: boolean, stream?: boolean }} StartOptions
 * @typedef {{
 *   state: "running" | "done" | "failed" | "cancelled", progress: number, warnings: string[],
 *   memory: { limit: number, used: number, peak: number, heap: number },
 *   spill: { bytes: number, files: number, storage: "file" | "opfs" | "none" },
 *   stages: Record<string, any>[], exchanges: Record<string, any>[], [field: string]: any,
 * }} Status
 */

const STEP_MORE = 0;
const STEP_INPUT = 1;
const STEP_ENDED = 3;
const STEP_QUEUED = 4;
const QUEUED_REST_MS = 10;
const REPORTS = ["dt_job_status", "dt_job_explain", "dt_job_trace"];
const PROGRESS_INTERVAL_MS = 100;

/** Cancels the job of an iterator that was dropped before its end. @type {FinalizationRegistry<Job>} */
const dropped = new FinalizationRegistry((job) => void job.cancel());

export class Job {
  #runtime;
  #handle;
  #polled = 0;
  #writes;
  #files = new JobFiles();
  #servers;
  /** @type {Map<number, ReturnType<Server>>} */
  #serving = new Map();
  #signal;
  #onProgress;
  #reportedAt = performance.now();
  #isStream;
  /** @type {WritableStreamDefaultWriter | undefined} */
  #writer;
  /** @type {Row[] | undefined} */
  #rows;
  /** @type {Schema | undefined} */
  #schema;
  /** @type {{ reason: unknown } | undefined} */
  #failure;
  /** @type {Promise<void> | undefined} */
  #ending;
  /** @type {Promise<unknown> | undefined} */
  #running;
  /** @type {Record<string, string | undefined>} */
  #lastReports = {};
  #lastProgress = 0;

  /**
   * @param {Plan} plan
   * @param {StartOptions} options
   */
  constructor(plan, options) {
    const { runtime } = plan;
    const { native, defaults } = runtime;
    const { signal, onProgress = defaults.onProgress, ...settings } = options;
    const strategy = takeStrategy(settings) ?? defaults.strategy;
    expect(signal === undefined || signal instanceof AbortSignal, "signal", "an AbortSignal", signal);
    expect(onProgress === undefined || typeof onProgress === "function", "onProgress", "a function", onProgress);
    signal?.throwIfAborted();
    this.#runtime = runtime;
    this.#signal = signal;
    this.#onProgress = onProgress;
    this.#isStream = settings.write === undefined && !settings.collect && !settings.describe;
    if (settings.collect && plan.verb !== "each_partition") this.#rows = [];
    const output = settings.write;
    this.#writes = output !== undefined;
    if (output !== undefined) settings.write = this.#nameOutput(output);
    const nativePlan = new NativePlan();
    if (strategy) nativePlan.servers.set(STRATEGY_HANDLE, strategyServer(strategy));
    this.#handle = nativePlan.with(plan, (dataset) =>
      withOptions(native, settings, (given) => native.make("dt_job_new", runtime.engine, dataset, given)),
    );
    if (output instanceof WritableStream) this.#writer = output.getWriter();
    this.#files.inputs = nativePlan.inputs;
    this.#servers = nativePlan.servers;
    runtime.jobs.add(this);
    signal?.addEventListener("abort", this.#abort);
    if (this.#isStream) return;
    this.#running = this.#runToEnd();
    this.#running.catch(() => {}); // The failure waits for `result`.
  }

  /**
   * Waits for a job that writes or collects.
   * @returns {Promise<any>} The rows of one that collects, and otherwise the status.
   */
  async result() {
    if (this.#isStream) throw misuse("a streaming job has no result; iterate over its rows() or batches()");
    await this.#running;
    return this.#rows ?? this.status();
  }

  /** The same, by the name that it has in the bindings whose `result` does not wait. */
  wait() {
    return this.result();
  }

  /**
   * The batches of a streaming job. Leaving the loop early cancels it.
   * @returns {AsyncGenerator<Batch, void, undefined>}
   */
  batches() {
    return this.#stream((reader) => reader.batch());
  }

  /**
   * The rows of a streaming job. Leaving the loop early cancels it.
   * @returns {AsyncGenerator<Row, void, undefined>}
   */
  rows() {
    return Job.rowsOf(() => this);
  }

  /**
   * The same for a job that starts at the first row, without the cost of a second generator around the first.
   * @param {() => Job} start
   * @returns {AsyncGenerator<Row, void, undefined>}
   */
  static async *rowsOf(start) {
    const job = start();
    for await (const rows of job.#stream((reader) => reader.rows())) {
      for (const row of rows) {
        if (job.#failure) throw job.#failure.reason;
        yield row;
      }
    }
  }

  /** From 0 to 1. Cheap. @returns {number} */
  progress() {
    return this.#handle ? this.#runtime.native.c.dt_job_progress(this.#handle) : this.#lastProgress;
  }

  /** @returns {Status} */
  status() {
    // A job that ran out of memory may have none for its status.
    const status = JSON.parse(this.#report("dt_job_status") ?? '{"state":"failed"}');
    status.memory = { ...status.memory, heap: this.#runtime.native.bytes.length };
    status.spill = { ...status.spill, storage: this.#runtime.platform.spillStorage };
    return status;
  }

  /** The columns, once the job has given a batch. */
  schema() {
    return this.#schema;
  }

  /** The plan as text, once there is one. */
  explain() {
    return this.#report("dt_job_explain");
  }

  /** The event log of a job with the option `trace`, as JSON in Chrome's trace format. */
  trace() {
    const trace = this.#report("dt_job_trace");
    if (trace === undefined) throw misuse("the job kept no trace; start it with the option trace: true");
    return trace;
  }

  /**
   * For report.js, which has the assets.
   * @param {Job} job
   * @param {Record<string, string>} assets
   */
  static fillReport(job, assets) {
    const { native } = job.#runtime;
    const parts = {
      ...assets,
      explain: job.explain(),
      status: JSON.stringify(job.status()),
      trace: job.#report("dt_job_trace"),
    };
    return withOptions(native, parts, (given) => native.makeText("dt_report_fill", given));
  }

  /** Resolves once the job has freed all that it holds. Does nothing to a job that has ended. */
  cancel() {
    return this.#stop(new DovetailError("cancelled", "the job was cancelled"));
  }

  /** The same, since a job that has ended holds nothing. */
  close() {
    return this.cancel();
  }

  #abort = () => this.#stop(this.#signal?.reason);

  /**
   * @param {Output} output
   * @returns {string} What the core calls it.
   */
  #nameOutput(output) {
    if (typeof output === "string" || output instanceof URL) {
      const path = this.#runtime.platform.locate(output);
      if (typeof path === "string") return path;
      throw misuse(
        `cannot write to the URL ${path}; give a file handle or a WritableStream, or use blob() or stream()`,
      );
    }
    if (output instanceof WritableStream) {
      if (output.locked) throw misuse("write: the WritableStream is locked to another writer");
      const writer = () => /** @type {WritableStreamDefaultWriter} */ (this.#writer);
      this.#files.outputs.set("-", (wake) => writerFile(writer, wake, false));
      return "-";
    }
    expect(output?.createWritable, "write", "a path, a file handle or a WritableStream", output);
    const writer = async () => (await output.createWritable()).getWriter();
    this.#files.outputs.set(output.name, (wake) => writerFile(writer, wake, true));
    return output.name;
  }

  /** @param {string} name */
  #report(name) {
    if (!this.#handle) return this.#lastReports[name];
    const { native } = this.#runtime;
    if (native.c[name](this.#handle, native.out, native.outSize, native.error) !== OK) return undefined;
    return native.text(native.word(native.out), native.word(native.outSize));
  }

  /**
   * @template T
   * @param {(reader: BatchReader) => T} copy
   * @returns {AsyncGenerator<T, void, undefined>}
   */
  async *#stream(copy) {
    if (!this.#isStream) throw misuse("only a job started with { stream: true } can be iterated over");
    const lifeline = {}; // Only this generator refers to it.
    dropped.register(lifeline, this, lifeline);
    try {
      for (let next = await this.#next(copy); next; next = await this.#next(copy)) yield next;
    } finally {
      dropped.unregister(lifeline);
      await this.cancel();
    }
  }

  async #runToEnd() {
    await undefined; // The caller gets its job before any of its callbacks runs.
    await this.#next((reader) => {
      if (this.#rows) for (const row of reader.rows()) this.#rows.push(row);
    });
  }

  /**
   * Works until `copy` makes something of a batch, or the job has ended and is freed.
   * @template T
   * @param {(reader: BatchReader) => T} copy
   * @returns {Promise<T | undefined>}
   */
  async #next(copy) {
    const runtime = this.#runtime;
    try {
      while (!this.#ending) {
        if (runtime.msLeft() <= 0) await runtime.awaitTurn(this.#handle);
        this.#reportProgress(PROGRESS_INTERVAL_MS);
        if (this.#ending) break;
        const isBlocked = !this.#poll() && !this.#ending && this.#work();
        // A blocked step may still have left rows. Nothing is awaited between it and the sleep, so no wake is lost.
        if (isBlocked && !this.#poll()) await runtime.sleep();
        const copied = this.#polled ? this.#consume(copy) : undefined;
        if (copied) return copied;
      }
    } catch (thrown) {
      this.#stop(hostError(thrown));
    }
    await this.#ending;
    if (this.#failure) throw this.#failure.reason;
    return undefined;
  }

  /** @returns {boolean} Whether the job had any news: a batch, which is then `#polled`, a restart or its end. */
  #poll() {
    const { native } = this.#runtime;
    const status = native.check(native.c.dt_job_poll(this.#handle, native.out, native.error));
    if (status === OK) this.#polled = native.word(native.out);
    if (status === RESTARTED) this.#rows &&= [];
    if (status === DONE) {
      this.#reportProgress(-1);
      this.#ending ??= this.#end();
    }
    return status !== AGAIN;
  }

  /**
   * @template T
   * @param {(reader: BatchReader) => T} copy
   */
  #consume(copy) {
    const { native } = this.#runtime;
    try {
      const reader = new BatchReader(native, this.#polled);
      this.#schema = reader.schema();
      return reader.length > 0 ? copy(reader) : undefined;
    } finally {
      native.c.dt_batch_free(this.#polled);
      this.#polled = 0;
    }
  }

  /** @returns {boolean} Whether only the outside can unblock the job. */
  #work() {
    const { status, why } = this.#step();
    if (status < 0) throw this.#coreFailure(status);
    // What this job has freed may be what another one waits for.
    if (why === STEP_MORE) this.#runtime.wake();
    if (why === STEP_QUEUED) this.#runtime.wakeAfter(QUEUED_REST_MS);
    return !this.#serveRequests() && (why === STEP_INPUT || why === STEP_QUEUED);
  }

  #step() {
    const runtime = this.#runtime;
    const { native } = runtime;
    runtime.files = this.#files;
    const status = native.c.dt_job_step(this.#handle, Math.max(runtime.msLeft(), 0) * 1000, native.out, native.error);
    return { status, why: native.word(native.out) };
  }

  /**
   * The job's failure, whose cause is what a file or stream threw if the core's words come from that.
   * @param {number} status
   */
  #coreFailure(status) {
    const failure = this.#runtime.native.failure(status);
    const cause = this.#files.lastFailure;
    return cause !== undefined && failure.message.includes(messageOf(cause))
      ? new DovetailError(failure.code, failure.message, { cause })
      : failure;
  }

  /** @returns {boolean} Whether there were any. */
  #serveRequests() {
    const { native } = this.#runtime;
    let served = false;
    for (; !this.#ending; served = true) {
      const request = takeRequest(native, this.#handle);
      if (!request) break;
      const named = this.#runtime.strategies.get(request.handle);
      const open = /** @type {Server} */ (named ? strategyServer(named) : this.#servers.get(request.handle));
      const server = this.#serving.get(request.handle) ?? open(this.#context());
      this.#serving.set(request.handle, server);
      server.serve(request);
    }
    return served;
  }

  /** @returns {JobContext} */
  #context() {
    const runtime = this.#runtime;
    const { native } = runtime;
    return {
      runtime,
      answer: (request, batch) => {
        native.check(native.c.dt_job_answer(this.#handle, request, batch, native.error));
        runtime.wake();
      },
      askForRows: (request, input) => {
        native.c.dt_job_ask_for_rows(this.#handle, request, input);
        runtime.wake();
      },
      question: () => JSON.parse(native.exists(this.#report("dt_job_question"))),
      decide: (mode, reason) => {
        native.check(native.c.dt_job_decide(this.#handle, ...native.lend(mode, reason), native.error));
        runtime.wake();
      },
      fail: (thrown) => void this.#stop(hostError(thrown)),
    };
  }

  /** @param {number} intervalMs */
  #reportProgress(intervalMs) {
    if (!this.#onProgress || this.#ending || performance.now() - this.#reportedAt < intervalMs) return;
    this.#reportedAt = performance.now();
    this.#onProgress(this.progress(), this);
  }

  /** @param {unknown} reason */
  #stop(reason) {
    if (this.#ending) return this.#ending;
    const { native } = this.#runtime;
    this.#failure = { reason };
    if (this.#signal?.aborted || (reason instanceof DovetailError && reason.code === "cancelled")) {
      native.c.dt_job_cancel(this.#handle);
    } else {
      native.c.dt_job_fail(this.#handle, ...native.lend(messageOf(reason)));
    }
    this.#ending = this.#end();
    this.#runtime.wake();
    return this.#ending;
  }

  /** Has the core give back what it holds, a slice at a time, and frees the job. */
  async #end() {
    const runtime = this.#runtime;
    await undefined; // A user's function that stops its own job is left before its builder is freed.
    this.#signal?.removeEventListener("abort", this.#abort);
    runtime.withdraw(this.#handle);
    for (const server of this.#serving.values()) server.close();
    this.#serving.clear();
    let last = this.#step();
    for (; last.why !== STEP_ENDED; last = this.#step())
      await (last.why === STEP_INPUT ? runtime.sleep() : runtime.breathe());
    // A file that was in place before the stop came has been written, and the caller must not be told otherwise.
    if (last.status === OK && this.#writes) this.#failure = undefined;
    if (this.#failure) this.#writer?.abort(this.#failure.reason).catch(() => {});
    if (this.#failure) this.#rows = undefined;
    this.#writer?.releaseLock();
    for (const name of REPORTS) this.#lastReports[name] = this.#report(name);
    this.#lastProgress = this.progress();
    runtime.native.c.dt_job_free(this.#handle);
    this.#handle = 0;
    runtime.jobs.delete(this);
    runtime.wake();
  }
}
