import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import { after } from "node:test";
import { delay, newFolder } from "../wasm/support.mjs";
import { launchWebKit } from "./webkit.mjs";

const playwright = createRequire(join(process.env.BROWSER_TOOLS, "any.js"))("playwright-core");
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".wasm": "application/wasm",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

/** `./dev test` runs a file once for each browser. */
export const BROWSER = process.env.BROWSER_NAME ?? "chromium";
export const PATIENCE_MS = 120000;
const DOWNLOADS = newFolder();

/** A profile on disk, since an incognito one keeps its files in memory. */
export function launch(options) {
  const executablePath = process.env[BROWSER.toUpperCase()];
  const env = { ...process.env, HOME: newFolder() }; // Browsers leave folders there, whatever their profile.
  if (BROWSER === "webkit") return launchWebKit(executablePath, env, PATIENCE_MS);
  const channel = BROWSER === "firefox" ? "moz-firefox" : undefined; // An ordinary Firefox, not Playwright's own build.
  const settings = { executablePath, channel, env, downloadsPath: DOWNLOADS, timeout: PATIENCE_MS, ...options };
  return playwright[BROWSER].launchPersistentContext(newFolder(), settings);
}

/** Watches the folder, since Playwright misses Firefox's downloads. An unfinished one is empty or has a draft's name. */
export async function downloadBy(page, selector) {
  await page.click(selector);
  for (let waitedMs = 0; waitedMs < PATIENCE_MS; waitedMs += 50) {
    await delay(50);
    const [name, ...others] = fs.readdirSync(DOWNLOADS);
    if (!name || others.length > 0 || /^\.|\.(part|crdownload)$/.test(name)) continue;
    const bytes = fs.readFileSync(join(DOWNLOADS, name));
    if (bytes.length === 0) continue;
    fs.rmSync(join(DOWNLOADS, name));
    return bytes;
  }
  throw new Error(`${selector} downloaded nothing`);
}

/** Drops a file by script, since only Chromium can be told to drag one. `meddle` runs once the page holds the file. */
export async function dropFile(page, path, meddle) {
  await page.evaluate(() => document.body.insertAdjacentHTML("afterbegin", '<input type="file" id="dragged">'));
  await page.setInputFiles("#dragged", path);
  await page.$eval("#dragged", (input) => input.files[0].size); // A browser may look at the disk only when asked.
  meddle?.(path);
  await page.$eval("#dragged", (input) => {
    const dataTransfer = { types: ["Files"], files: input.files };
    document.dispatchEvent(Object.assign(new Event("drop"), { dataTransfer }));
    input.remove();
  });
}

/** A picker takes no folder. But to Firefox a dropped one is just this: a file of no size that cannot be read. */
export function turnIntoFolder(emptyFile) {
  fs.rmSync(emptyFile);
  fs.mkdirSync(emptyFile);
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

/** For a page. Only Firefox has the call, and only Firefox collects a worker that is waiting for storage. */
export function keepCollectingGarbage() {
  const again = () => self.TestUtils?.gc().then(() => setTimeout(again, 5));
  again();
}

/** Serves a folder to one page, which a file's tests share. */
export async function openOnlyPage(folder) {
  const server = await serve(folder);
  const browser = await launch();
  const page = await browser.newPage();
  after(async () => {
    await page.close();
    await browser.close();
    server.close();
  });
  return { page, origin: server.origin };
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
    self.worker = new Worker("/sort.js", { type: "module" }); // Firefox may collect one that nothing refers to.
    worker.postMessage([document.querySelector("input").files[0], memory]);
    return new Promise((resolve) => worker.addEventListener("message", ({ data }) => resolve(data)));
  }, memory);
}
