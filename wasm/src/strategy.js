// A user's function that chooses the mode of a job under "auto". The core asks once, when its inputs' sizes are known.
import { DovetailError, expect } from "./errors.js";

/** @import { Server } from "./requests.js" */
/**
 * @typedef {{
 *   plan: Record<string, any>, inputs: { verb: string, bytes?: number }[], input_bytes?: number, writes: boolean,
 *   memory: number, options: Record<string, any>, tags: any,
 * }} Question
 * @typedef {"staged" | "pipelined" | { mode: "staged" | "pipelined", reason?: string }} Decision
 * @typedef {(job: Question) => Decision | Promise<Decision>} Strategy
 */

/** As the option `strategy`, it has the core ask. The handles of sources and functions start above it. */
export const STRATEGY_HANDLE = 0;

/**
 * @param {unknown} strategy
 * @returns {asserts strategy is string | Strategy | undefined}
 */
export function checkStrategy(strategy) {
  expect(["undefined", "string", "function"].includes(typeof strategy), "strategy", "a name or a function", strategy);
}

/**
 * @param {string | Strategy} strategy
 * @param {Map<string, Strategy>} named
 */
function find(strategy, named) {
  const found = typeof strategy === "function" ? strategy : named.get(strategy);
  if (found) return found;
  const known = ["default", ...named.keys()].join(", ");
  throw new DovetailError("bad_option", `there is no strategy "${strategy}"; the known ones are ${known}`);
}

/**
 * @param {string | Strategy} strategy
 * @returns {Server}
 */
export function strategyServer(strategy) {
  return (context) => {
    let isClosed = false;
    /** @param {Question} question */
    async function answer(question) {
      const decision = await find(strategy, context.runtime.strategies)(question);
      const { mode, reason = "" } = typeof decision === "object" && decision ? decision : { mode: decision };
      if (!isClosed) context.decide(String(mode), String(reason));
    }
    return {
      serve: () => void answer(context.question()).catch((thrown) => isClosed || context.fail(thrown)),
      close() {
        isClosed = true;
      },
    };
  };
}
