// Where a draft lies until it takes a path's place, and the removal of those that killed processes left.
// core/os/policy.h describes the layout, which the native library shares.
import { randomInt } from "node:crypto";
import fs from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { beforeExit } from "./node-exit.js";
import { OWNER_GONE } from "./policy.js";

/** @import { Policy } from "./policy.js" */

const MOST_TRIES = 100;

/**
 * @param {() => unknown} action
 * @returns {string | undefined} The system's code for its failure.
 */
export function failureOf(action) {
  try {
    action();
    return undefined;
  } catch (thrown) {
    return /** @type {NodeJS.ErrnoException} */ (thrown).code ?? "EIO";
  }
}

/**
 * @param {string} path
 * @param {(path: string, encoding: "utf8") => string} [read]
 * @returns {string} Empty where the system has no such file.
 */
function readFact(path, read = fs.readFileSync) {
  try {
    return read(path, "utf8");
  } catch {
    return "";
  }
}

/** @param {Policy} policy */
function nameDraft(policy) {
  const facts = [
    hostname(),
    readFact("/etc/machine-id"),
    readFact("/proc/sys/kernel/random/boot_id"),
    readFact("/proc/self/ns/pid", fs.readlinkSync) + readFact("/proc/self/ns/time", fs.readlinkSync),
    readFact(`/proc/${process.pid}/stat`),
  ];
  return policy.name("draft", facts, process.pid, randomInt(2 ** 32));
}

/**
 * @param {string} name
 * @param {Policy} policy
 */
function isAbandoned(name, policy) {
  const owner = policy.ask("draft_owner", [name, nameDraft(policy)]);
  if (owner <= 0) return owner === OWNER_GONE;
  if (failureOf(() => process.kill(owner, 0)) === "ESRCH") return true;
  return policy.ask("draft_pid_is_reused", [name, readFact(`/proc/${owner}/stat`)]) !== 0;
}

/**
 * Goes through a partitioned folder without following links, and removes what is ours if asked.
 * @param {string} folder
 * @param {Policy} policy
 * @param {boolean} removes
 * @returns {string | undefined} A name in it that is not one of ours.
 */
export function findStranger(folder, policy, removes, depth = 1) {
  let stranger;
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory() && policy.ask("is_our_folder_name", [entry.name], depth)) {
      stranger = findStranger(path, policy, removes, depth + 1) ?? stranger;
    } else if (!entry.isFile() || !policy.ask("is_our_file_name", [entry.name], depth)) {
      stranger = entry.name;
    } else if (removes) {
      fs.unlinkSync(path);
    }
  }
  if (removes && !stranger) fs.rmdirSync(folder);
  return stranger;
}

/** A path that is to be replaced, and its draft. */
export class Place {
  #policy;
  #drafts;
  #forget = () => {};
  /** Empty until `addDraft`. */
  draft = "";

  /**
   * Removes the drafts that killed processes left for the path.
   * @param {string} target Absolute, and no link.
   * @param {Policy} policy
   */
  constructor(target, policy) {
    this.target = target;
    this.#policy = policy;
    this.#drafts = this.#draftsFor(basename(target));
    if (!this.#trustsDrafts()) return;
    failureOf(() => {
      for (const name of fs.readdirSync(this.#drafts)) {
        if (isAbandoned(name, policy)) failureOf(() => this.#removeAbandoned(name));
      }
      fs.rmdirSync(this.#drafts);
    });
  }

  /** @param {string} name */
  #draftsFor(name) {
    return join(dirname(this.target), this.#policy.name("drafts_folder", [name], process.geteuid?.() ?? 0));
  }

  /** Whoever owns that folder could swap a draft, which the owner of the parent can do in any case. */
  #trustsDrafts() {
    const stats = fs.lstatSync(this.#drafts, { throwIfNoEntry: false });
    return stats?.isDirectory() && [process.geteuid?.(), fs.statSync(dirname(this.target)).uid].includes(stats.uid);
  }

  /**
   * It is renamed first, so that an owner who was wrongly taken for gone fails, and cannot publish a part of it.
   * @param {string} name
   */
  #removeAbandoned(name) {
    const [path, ownPath] = [name, nameDraft(this.#policy)].map((each) => join(this.#drafts, each));
    if (this.#policy.ask("draft_is_set_aside", [name]) && !failureOf(() => fs.renameSync(path, this.target))) return;
    fs.renameSync(path, ownPath);
    this.#remove(ownPath);
  }

  /** @param {string} path */
  #remove(path) {
    const stats = fs.lstatSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory()) findStranger(path, this.#policy, true);
    else if (stats) fs.unlinkSync(path);
  }

  /** @returns {boolean} False if something else has its name. */
  #makeDrafts() {
    try {
      fs.mkdirSync(this.#drafts, 0o700);
      return true;
    } catch (thrown) {
      if (/** @type {NodeJS.ErrnoException} */ (thrown).code !== "EEXIST") throw thrown;
      return this.#trustsDrafts() !== false;
    }
  }

  /**
   * Whether this throws or not, `close` follows.
   * @template T
   * @param {(path: string) => T} make Makes a file or a folder there.
   */
  addDraft(make) {
    this.#forget = beforeExit(() => this.close());
    for (let tries = 1; ; tries++) {
      const name = nameDraft(this.#policy);
      while (!this.#makeDrafts()) this.#drafts = this.#draftsFor(nameDraft(this.#policy));
      try {
        const made = make(join(this.#drafts, name));
        this.draft = join(this.#drafts, name);
        return made;
      } catch (thrown) {
        // A write that ends removes the drafts folder if it is empty.
        if (/** @type {NodeJS.ErrnoException} */ (thrown).code !== "ENOENT" || tries === MOST_TRIES) throw thrown;
      }
    }
  }

  /** Removes what is at the draft's path now. */
  close() {
    this.#forget();
    if (this.draft) this.#remove(this.draft);
    failureOf(() => fs.rmdirSync(this.#drafts)); // It stays while another draft is in it.
  }
}
