import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileWith, installPackage, ROOT, TRIPS } from "../wasm/support.mjs";
import { launch, serve } from "./support.mjs";

const vite = await import(join(process.env.BROWSER_TOOLS, "node_modules/vite/dist/node/index.js"));
const root = installPackage();
const settings = { root, logLevel: "error" };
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

test("the page and worker example runs, and a page spills, on Vite's development server", async (t) => {
  const server = await (await vite.createServer({ ...settings, server: { host: "127.0.0.1", port: 0 } })).listen();
  t.after(() => server.close());
  await checkExample(`http://127.0.0.1:${server.httpServer.address().port}`);
});

test("the same holds for Vite's build", async (t) => {
  await vite.build(settings);
  const server = await serve(join(root, "dist"));
  t.after(server.close);
  await checkExample(server.origin);
});
