import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import { newFolder } from "../wasm/support.mjs";

const { chromium } = createRequire(join(process.env.BROWSER_TOOLS, "any.js"))("playwright-core");
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".wasm": "application/wasm",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

/** A profile on disk, since an incognito one keeps its files in memory. */
export function launch() {
  return chromium.launchPersistentContext(newFolder(), { executablePath: process.env.CHROMIUM, timeout: 120000 });
}

/** A plain static server, which sends no special headers. */
export async function serve(folder) {
  const server = createServer((request, response) => {
    const path = join(folder, new URL(request.url, "http://localhost").pathname.replace(/\/$/, "/index.html"));
    if (!fs.existsSync(path)) return response.writeHead(404).end();
    response.writeHead(200, { "Content-Type": TYPES[extname(path)] ?? "text/plain" });
    fs.createReadStream(path).pipe(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { origin: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

/** Makes a project that has installed the package into a page with a file picker, and `sort.js` beside it. */
export function addSortPage(project) {
  fs.writeFileSync(join(project, "index.html"), '<!doctype html><input type="file">');
  fs.copyFileSync(new URL("./sort.js", import.meta.url), join(project, "sort.js"));
}

/** A CSV file whose keys are a permutation of 0 to rows - 1, at about 160 bytes a row. */
export async function writeScrambledFile(dt, rows) {
  const path = join(newFolder(), "scrambled.csv");
  const words = Array.from({ length: 7 }, (_, index) => `hash(id + ${index} * ${rows})`).join(" || ' ' || ");
  await dt.range(rows).select(`id * 7919 % ${rows} as key`, `'a row of text ' || ${words} as text`).write(path);
  return path;
}

export function sortOnPage(page, memory) {
  return page.evaluate(
    async (memory) => (await import("/sort.js")).sort(document.querySelector("input").files[0], memory),
    memory,
  );
}

export function sortInWorker(page, memory) {
  return page.evaluate((memory) => {
    const worker = new Worker("/sort.js", { type: "module" });
    worker.postMessage([document.querySelector("input").files[0], memory]);
    return new Promise((resolve) => worker.addEventListener("message", ({ data }) => resolve(data)));
  }, memory);
}
