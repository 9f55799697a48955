// Drives the built playground, served from a sub-path, as a visitor would.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import { newFolder, ROOT } from "../wasm/support.mjs";
import { launch, PATIENCE_MS, serve } from "./support.mjs";

export const SITE = join(ROOT, "web-demo/dist");

const folder = newFolder();
fs.cpSync(SITE, join(folder, "some/folder"), { recursive: true });
const server = await serve(folder);
const browser = await launch();
after(async () => {
  await browser.close();
  server.close();
});

export const HOME = `${server.origin}/some/folder/`;

/** Opens a page, and fails the test if it logs an error or asks for anything outside the site. */
export async function visit(t, fragment, prepare, within = browser) {
  const page = await within.newPage();
  const complaints = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.stack));
  page.on("request", (request) => request.url().startsWith(HOME) || complaints.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(complaints, []);
  });
  await prepare?.(page);
  await page.goto(HOME + fragment);
  return page;
}

export const press = (page, name) => page.getByRole("button", { name, exact: true }).first().click();
export const fullSpeed = (page) => page.locator("#speed").press("End");
export const textOf = async (page, selector) => (await page.locator(selector).allTextContents()).map(tidy);
const tidy = (text) => text.replace(/\s+/g, " ").trim();

/** @returns The state in which each run ended. */
export async function ending(page) {
  await page.waitForFunction(
    () => document.querySelector(".picture") && !document.querySelector(".state:is(.running, .paused)"),
  );
  return textOf(page, ".picture .state");
}

export async function setScript(page, script) {
  await page.locator(".cm-content").press("Control+a");
  await page.keyboard.press("Backspace"); // In Firefox, Playwright's insertion does not replace a whole selection.
  await page.keyboard.insertText(script);
}

export async function runScript(page, script) {
  await setScript(page, script);
  await page.keyboard.press("Control+Enter");
  return ending(page);
}

export async function addFile(page, path) {
  await page.setInputFiles("#file-input", path);
  await page.locator(".file .recipes").last().waitFor();
}

/** The cells on the page of the result that is shown. */
export async function shownRows(page) {
  await page.locator('#rows[aria-busy="false"]').waitFor();
  return page.$$eval("#rows tbody tr", (rows) =>
    rows.map((row) => [...row.querySelectorAll("td")].map((cell) => cell.textContent)),
  );
}

/** Each run's figure of that name. */
export async function figure(page, name) {
  const position = (await textOf(page, "#score thead th")).indexOf(name) + 1;
  return textOf(page, `#score tbody td:nth-of-type(${position})`);
}
