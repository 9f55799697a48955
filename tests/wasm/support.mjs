import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export { Dovetail, DovetailError } from "../../zig-out/wasm/src/node.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

const scratch = mkdtempSync(join(tmpdir(), "dovetail-test-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export function newFolder() {
  return mkdtempSync(join(scratch, "t"));
}

export function fileWith(name, content) {
  const path = join(newFolder(), name);
  writeFileSync(path, content);
  return path;
}

export async function gather(iterable) {
  const values = [];
  for await (const value of iterable) values.push(value);
  return values;
}

export function delay(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** A project outside the checkout that has installed the packed tarball. */
export function installPackage() {
  const project = newFolder();
  const npm = (...words) => execFileSync("npm", [...words, "--silent"], { cwd: project, encoding: "utf8" }).trim();
  mkdirSync(join(project, "node_modules"));
  writeFileSync(join(project, "package.json"), '{"type": "module", "private": true}');
  npm("install", "--offline", "--no-audit", `./${npm("pack", join(ROOT, "zig-out/wasm"))}`);
  return project;
}

export const TRIPS = "city,fare\nOslo,10.5\nLima,3\nOslo,4.5\nPune,20\n";
export const TOTALS = [
  { city: "Pune", total: 20 },
  { city: "Oslo", total: 15 },
  { city: "Lima", total: 3 },
];

export function mainJob(dataset) {
  return dataset.groupBy("city").agg("sum(fare) as total").sort("total desc");
}

/** The fenced blocks of a page of the checkout, in order. */
export function blocksOf(page) {
  const blocks = readFileSync(join(ROOT, page), "utf8").matchAll(/^```(\w*)\n(.*?)^```$/gms);
  return Array.from(blocks, ([, language, code]) => ({ language, code, isForPage: /^.*in a page/.test(code) }));
}
