// What a job asks of the user's rows and functions, read from the core's structs as wasm32 lays them out.
import { OK } from "./native.js";

/** @import { Native } from "./native.js" */
/** @import { Runtime } from "./runtime.js" */
/** @import { Question } from "./strategy.js" */
/**
 * @typedef {{ id: bigint, keyCount: number, partition: number, schema: string }} Call
 * @typedef {object} Request
 * @property {bigint} id
 * @property {number} handle
 * @property {number} offset The first row that is wanted of a source.
 * @property {Call | undefined} call
 * @property {number} rows A batch that the server frees, or 0.
 */
/**
 * What a server sees of its job.
 * @typedef {object} JobContext
 * @property {Runtime} runtime
 * @property {(request: bigint, batch: number) => void} answer Takes the batch; 0 says that there are no more.
 * @property {(request: bigint, input: number) => void} askForRows
 * @property {() => Question} question What a strategy sees.
 * @property {(mode: string, reason: string) => void} decide
 * @property {(thrown: unknown) => void} fail
 */
/**
 * Starts one job's use of a source or function.
 * @typedef {(context: JobContext) => { serve: (request: Request) => void, close: () => void }} Server
 */

const REQUEST = { size: 40, id: 8, handle: 16, offset: 24, call: 32, rows: 36 };
const CALL = { id: 8, keyCount: 28, partition: 32, schema: 48, schemaSize: 52 };

/**
 * @param {Native} native
 * @param {number} at
 * @returns {Call}
 */
function readCall(native, at) {
  return {
    id: native.view.getBigUint64(at + CALL.id, true),
    keyCount: native.word(at + CALL.keyCount),
    partition: native.word(at + CALL.partition),
    schema: native.text(native.word(at + CALL.schema), native.word(at + CALL.schemaSize)),
  };
}

/**
 * @param {Native} native
 * @param {number} job
 * @returns {Request | undefined}
 */
export function takeRequest(native, job) {
  const at = native.out;
  native.bytes.fill(0, at, at + REQUEST.size);
  native.view.setUint32(at, REQUEST.size, true);
  if (native.c.dt_job_next_request(job, at) !== OK) return undefined;
  const call = native.word(at + REQUEST.call);
  return {
    id: native.view.getBigUint64(at + REQUEST.id, true),
    handle: Number(native.view.getBigInt64(at + REQUEST.handle, true)),
    offset: Number(native.view.getBigUint64(at + REQUEST.offset, true)),
    call: call ? readCall(native, call) : undefined,
    rows: native.word(at + REQUEST.rows),
  };
}
