// A user's function that chooses the mode of a job under "auto". The core asks once, when its inputs' sizes are known.
import { expect } from "./errors.js";

/** @import { Server } from "./requests.js" */
/**
 * @typedef {{
 *   plan: Record<string, any>, inputs: { verb: string, bytes?: number }[], input_bytes?: number, writes: boolean,
 *   memory: number, options: Record<string, any>, tags: any,
 * }} Question
 * @typedef {"staged" | "pipelined" | { mode: "staged" | "pipelined", reason?: string }} Decision
 * @typedef {(job: Question) => Decision | Promise<Decision>} Strategy
 */

/** Of a function that is given as the option itself. All other handles start above it. */
export const STRATEGY_HANDLE = 0;

/**
 * Puts its handle in the place of a function that is the option `strategy`, and returns that function.
 * @param {{ [option: string]: unknown }} settings
 * @returns {Strategy | undefined}
 */
export function takeStrategy(settings) {
  const { strategy } = settings;
  expect(["undefined", "string", "function"].includes(typeof strategy), "strategy", "a name or a function", strategy);
  if (typeof strategy !== "function") return undefined;
  settings.strategy = STRATEGY_HANDLE;
  return /** @type {Strategy} */ (strategy);
}

/**
 * @param {Strategy} strategy
 * @returns {Server}
 */
export function strategyServer(strategy) {
  return (context) => {
    let isClosed = false;
    /** @param {Question} question */
    async function answer(question) {
      const decision = await strategy(question);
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
