// Gives a draft the owner, group, mode and ACLs of what it is to replace.
import { spawnSync } from "node:child_process";
import fs from "node:fs";

/** @import { Policy } from "./policy.js" */

/**
 * @param {() => unknown} action
 * @returns {boolean}
 */
function succeeds(action) {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}

/**
 * @param {string} program
 * @param {string[]} words
 * @param {Buffer} [input]
 * @returns {Buffer} What it printed. It throws at a warning too.
 */
function run(program, words, input) {
  const { status, stdout, stderr } = spawnSync(program, words, { input, env: { PATH: process.env.PATH } });
  if (status !== 0 || stderr.length > 0) throw new Error(`${program} failed`);
  return stdout;
}

/**
 * Node can neither read nor set an ACL, so the system's tools do. `cp` would copy a folder's content with it.
 * @param {string} from Absolute, as `to` is.
 * @param {string} to
 * @param {boolean} isFolder
 */
function copyAcls(from, to, isFolder) {
  if (!isFolder) return run("cp", ["--attributes-only", "--preserve=mode", from, to]);
  const archive = run("tar", ["--acls", "--no-recursion", "-cf", "-", "-C", from, "."]);
  return run("tar", ["--acls", "--no-same-owner", "-mpxf", "-", "-C", to], archive);
}

/**
 * As far as the system allows: only the superuser gives files away, and some file systems have no permissions.
 * @param {string} draft
 * @param {string} oldPath
 * @param {fs.Stats} old
 * @param {Policy} policy
 */
export function inheritPermissions(draft, oldPath, old, policy) {
  const hasGroup =
    succeeds(() => fs.chownSync(draft, old.uid, old.gid)) || succeeds(() => fs.chownSync(draft, -1, old.gid));
  // On Linux the group's bits of a file with an ACL are the most that any entry grants, and not the group's own.
  const hasAcls = process.platform !== "linux" || succeeds(() => copyAcls(oldPath, draft, old.isDirectory()));
  succeeds(() => fs.chmodSync(draft, policy.ask("kept_mode", [], old.mode, old.isDirectory(), hasGroup && hasAcls)));
}
