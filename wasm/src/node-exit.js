// Has drafts removed when the process exits, or is about to die of a signal. It listens only while there are some, and
// leaves a signal to the program if that listens for it too.
import { constants } from "node:os";

/** @type {NodeJS.Signals[]} */
const SIGNALS = process.platform === "win32" ? ["SIGINT"] : ["SIGINT", "SIGTERM", "SIGHUP"];

/** @type {Set<() => void>} */
const cleanups = new Set();

function cleanUp() {
  for (const cleanup of cleanups) {
    try {
      cleanup();
    } catch {
      // The next write to that path removes what is left.
    }
  }
}

/** @param {NodeJS.Signals} signal */
function onSignal(signal) {
  process.off(signal, onSignal); // Also for other libraries, which like this one act only when they listen alone.
  if (process.listenerCount(signal) > 0) return queueMicrotask(listenIfNeeded);
  cleanUp();
  process.kill(process.pid, signal);
  process.exit(128 + constants.signals[signal]); // The first process of a container does not die of it.
}

function listenIfNeeded() {
  const emitter = /** @type {NodeJS.EventEmitter} */ (process);
  for (const event of ["exit", ...SIGNALS]) {
    const listener = event === "exit" ? cleanUp : onSignal;
    if (cleanups.size === 0) emitter.off(event, listener);
    else if (!emitter.listeners(event).includes(listener)) emitter.prependListener(event, listener);
  }
}

/**
 * @param {() => void} cleanup
 * @returns {() => void} Takes it back.
 */
export function beforeExit(cleanup) {
  cleanups.add(cleanup);
  listenIfNeeded();
  return () => {
    cleanups.delete(cleanup);
    // A signal that has come is delivered in the loop's next poll, and would be lost if nothing listened by then.
    setImmediate(() => setImmediate(listenIfNeeded));
  };
}
