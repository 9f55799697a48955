import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { blocksOf, fileWith, installPackage, newFolder, ROOT, TRIPS } from "../wasm/support.mjs";
import { BROWSER, downloadBy, dropFile, launch, serve } from "./support.mjs";

const vite = await import(join(process.env.BROWSER_TOOLS, "node_modules/vite/dist/node/index.js"));
const root = installPackage();
const pages = ["index.html", "drop.html"].map((name) => join(root, name));
const settings = { root, logLevel: "error", build: { rollupOptions: { input: pages } } };
const manual = blocksOf("docs/javascript.md");
fs.writeFileSync(join(root, "drop.html"), manual.find((block) => block.language === "html").code);
fs.writeFileSync(join(root, "main.js"), manual.find((block) => block.isForPage).code);
fs.cpSync(join(ROOT, "wasm/examples/page-and-worker"), root, { recursive: true });
fs.appendFileSync(join(root, "page.js"), "self.Dovetail = Dovetail;\n");
const browser = await launch();
after(() => browser.close());

async function checkExample(url) {
  const page = await browser.newPage();
  await page.goto(url);
  await page.setInputFiles("input", fileWith("trips.csv", TRIPS));
  assert.equal(await page.locator("pre:not(:empty)").textContent(), "Pune: 20\nOslo: 15\nLima: 3");
  const { spill } = await page.evaluate(async () => {
    const dt = await self.Dovetail.open({ memory: "8MB" });
    return dt.range(1e6).sort("id desc").write(new WritableStream());
  });
  assert.ok(spill.bytes > 0);
  await page.close();
}

async function drop(page, path) {
  if (BROWSER !== "chromium") return dropFile(page, path);
  const session = await browser.newCDPSession(page);
  const data = { items: [], files: [path], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", { type, x: 20, y: 20, data });
  }
}

async function checkManual(url) {
  const page = await browser.newPage();
  await page.goto(`${url}/drop.html`);
  if (BROWSER === "chromium") {
    await drop(page, newFolder());
    await page.getByText("it is a folder").waitFor();
  }
  await drop(page, fileWith("towns.csv", "town,fare\nOslo,1\n"));
  await page.getByText(/column "city"/).waitFor();
  await drop(page, fileWith("trips.csv", TRIPS));
  assert.equal(String(await downloadBy(page, "a")), "city,fare\nLima,3.0\nOslo,10.5\nOslo,4.5\nPune,20.0\n");
  await page.close();
}

test("the manual's page and the worker example run, and a page spills, on Vite's development server", async (t) => {
  const server = await (await vite.createServer({ ...settings, server: { host: "127.0.0.1", port: 0 } })).listen();
  t.after(() => server.close());
  const origin = `http://127.0.0.1:${server.httpServer.address().port}`;
  await checkExample(origin);
  await checkManual(origin);
});

test("the same holds for Vite's build", async (t) => {
  await vite.build(settings);
  const server = await serve(join(root, "dist"));
  t.after(server.close);
  await checkExample(server.origin);
  await checkManual(server.origin);
});
