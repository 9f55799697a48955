// The Lua that the worker runs, by its path there: the package just as a terminal has it, and the driver.
import driver from "../lua/driver.lua?raw";

/** @type {Record<string, string>} */
const packageFiles = import.meta.glob(["../../{lua/dovetail,report}/**/*", "!**/command/*", "!**/worker.lua"], {
  query: "?raw",
  import: "default",
  eager: true,
});

/** @param {string} path */
const installed = (path) => path.replace("../../report", "/lua/dovetail/report").replace("../..", "");

export const SOURCES = new Map([
  ...Object.entries(packageFiles).map(([path, text]) => /** @type {const} */ ([installed(path), text])),
  ["/lua/driver.lua", driver],
]);
