// Turns a user's arrays, iterables and producer functions into the batches that a job asks for.
import { Builder } from "./builder.js";
import { misuse } from "./errors.js";
import { iterate } from "./files.js";
import { Runner, refuseReturnedRows } from "./runner.js";

/** @import { Server } from "./requests.js" */
/** @import { Emit } from "./runner.js" */

/**
 * @param {readonly unknown[]} rows
 * @param {string} schema
 * @returns {Server}
 */
export function arrayServer(rows, schema) {
  return (context) => {
    const builder = new Builder(context.runtime, schema);
    return {
      serve({ id, offset }) {
        for (let index = offset; index < rows.length; index++) if (builder.addRow(rows[index])) break;
        context.answer(id, builder.length > 0 ? builder.take() : 0);
      },
      close: () => builder.free(),
    };
  };
}

/**
 * @param {(emit: Emit) => unknown} produce
 * @param {string} schema
 * @returns {Server}
 */
export function producerServer(produce, schema) {
  return (context) =>
    new Runner(context, schema, async (runner) => refuseReturnedRows("generate", await produce(runner.emit)));
}

/**
 * @param {Iterable<unknown> | AsyncIterable<unknown> | ReadableStream} rows
 * @param {string} schema
 * @returns {Server}
 */
export function iterableServer(rows, schema) {
  let isSpent = false;
  /** @param {Runner} runner */
  async function produce(runner) {
    if (isSpent) throw misuse("an iterator or a stream can be read only once; use an array, generate() or cache()");
    const iterator = iterate(rows);
    isSpent = Object.is(iterator, rows) || rows instanceof ReadableStream || Symbol.asyncIterator in rows;
    // The iterator may be waiting for a row that never comes, so it is told from outside that none is wanted.
    runner.onClose = () => void (async () => iterator.return?.())().catch(() => {});
    for (;;) {
      const step = iterator.next();
      const { done, value } = "then" in step ? await step : step;
      if (done) break;
      const pause = runner.emit(value);
      if (pause) await pause;
    }
    runner.onClose = undefined;
  }
  return (context) => new Runner(context, schema, produce);
}
