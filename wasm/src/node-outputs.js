// Node's outputs: files and folders that take a path's place all at once, and streams.
// Pipes and syncs, which may take any time, are waited for.
import fs from "node:fs";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { Background, writerFile } from "./files.js";
import { failureOf, findStranger, Place } from "./node-drafts.js";
import { plainFile, statIfAny } from "./node-files.js";
import { inheritPermissions } from "./node-permissions.js";
import { FOLDER_MARKER, NO_DESCRIPTOR, Policy, SET_ASIDE_ENDING } from "./policy.js";

/** @import { Native } from "./native.js" */
/** @import { OpenFile } from "./storage.js" */

const MOST_LINKS = 40;
const FULL_PIPE_RETRY_MS = 2;
const CANNOT_SYNC = ["EINVAL", "ENOTSUP"];
const CANNOT_OPEN_FOLDER = process.platform === "win32" ? ["EACCES", "EPERM", "EISDIR"] : ["EACCES"];

/**
 * @param {string} path
 * @param {Policy} policy
 * @returns {{ target: string, descriptor: number }} Where its links lead, which need not exist.
 */
function followLinks(path, policy) {
  for (let links = 0, next = path; links <= MOST_LINKS; links++) {
    const [folder, name] = [fs.realpathSync.native(dirname(next)), basename(next)];
    const target = join(folder, name);
    const descriptor = policy.ask("descriptor_named", [folder, name], process.pid);
    if (descriptor !== NO_DESCRIPTOR || !fs.lstatSync(target, { throwIfNoEntry: false })?.isSymbolicLink()) {
      return { target, descriptor };
    }
    next = fs.readlinkSync(target);
    if (!isAbsolute(next)) next = folder + sep + next; // `join` would take a .. away with the link before it.
  }
  throw new Error("its symbolic links form a loop; check the path");
}

// ---- Streams

/**
 * @param {NodeJS.WritableStream} stream
 * @param {() => void} wake
 * @param {boolean} isBorrowed
 * @returns {OpenFile}
 */
function pipeFile(stream, wake, isBorrowed) {
  const ignore = () => {}; // A failure also reaches the callback of its write.
  stream.on("error", ignore);
  const sink = new WritableStream({
    write: (bytes) => new Promise((done, fail) => stream.write(bytes, (error) => (error ? fail(error) : done()))),
  });
  const close = () => void (isBorrowed ? stream.off("error", ignore) : stream.end());
  return { ...writerFile(() => sink.getWriter(), wake, false), close };
}

/**
 * Writes from where the descriptor stands, and leaves it open.
 * @param {number} descriptor
 * @param {() => void} wake
 * @returns {OpenFile}
 */
function descriptorFile(descriptor, wake) {
  // Node may hold back what it was given for a pipe, and that must come first. For a file it holds nothing back.
  if (!fs.fstatSync(descriptor).isFile() && (descriptor === 1 || descriptor === 2)) {
    return pipeFile(descriptor === 1 ? process.stdout : process.stderr, wake, true);
  }
  let isClosed = false;
  const sink = new WritableStream({
    async write(bytes) {
      for (let at = 0; at < bytes.length && !isClosed; ) {
        try {
          at += (await promisify(fs.write)(descriptor, bytes.subarray(at))).bytesWritten;
        } catch (thrown) {
          if (/** @type {NodeJS.ErrnoException} */ (thrown).code !== "EAGAIN") throw thrown;
          await delay(FULL_PIPE_RETRY_MS);
        }
      }
    },
  });
  const close = () => {
    isClosed = true;
  };
  return { ...writerFile(() => sink.getWriter(), wake, false), close };
}

// ---- Drafts

/** @param {string[]} codes */
function ignoring(codes) {
  return (/** @type {NodeJS.ErrnoException} */ error) => {
    if (!codes.includes(error.code ?? "")) throw error;
  };
}

/** Makes the names in a folder last. @param {string} path */
async function syncFolder(path) {
  const handle = await fs.promises.open(path, "r").catch(ignoring(CANNOT_OPEN_FOLDER));
  await handle
    ?.sync()
    .catch(ignoring([...CANNOT_SYNC, ...CANNOT_OPEN_FOLDER]))
    .finally(() => handle.close());
}

/** A file that was synced is still lost with any folder on its path that was not. @param {string} folder */
async function syncTree(folder) {
  for await (const entry of await fs.promises.opendir(folder)) {
    if (entry.isDirectory()) await syncTree(join(folder, entry.name));
  }
  await syncFolder(folder);
}

/**
 * A `commit` that goes through stages. Each starts inside a call of it, so none does after a job was cancelled.
 * @param {() => void} wake
 * @param {(() => Promise<unknown> | undefined)[]} stages
 * @returns {() => true | undefined}
 */
function inStages(wake, ...stages) {
  const background = new Background(wake);
  return () => {
    background.check();
    while (background.load === 0 && stages.length > 0) {
      const work = stages.shift()?.();
      if (work) background.run(() => work);
    }
    return background.load === 0 || undefined;
  };
}

/**
 * A new file, whose commit makes it durable and then calls `publish`.
 * @param {number} descriptor
 * @param {() => void} wake
 * @param {() => Promise<unknown> | undefined} publish
 * @returns {OpenFile}
 */
function newFile(descriptor, wake, publish) {
  /** @type {Promise<unknown> | undefined} */
  let syncing;
  const sync = () => {
    syncing = promisify(fs.fsync)(descriptor)
      .catch(ignoring(CANNOT_SYNC))
      .finally(() => {
        syncing = undefined;
      });
    return syncing;
  };
  const closeLater = () => fs.close(descriptor, () => {});
  return {
    ...plainFile(descriptor),
    commit: inStages(wake, sync, publish),
    close: () => (syncing ? void syncing.then(closeLater, closeLater) : fs.closeSync(descriptor)),
  };
}

/**
 * @param {Place} place
 * @param {() => OpenFile} open
 * @returns {OpenFile} One that closes the place too.
 */
function openIn(place, open) {
  try {
    const file = open();
    const close = () => {
      failureOf(file.close);
      place.close();
    };
    return { ...file, close };
  } catch (thrown) {
    place.close();
    throw thrown;
  }
}

/**
 * @param {string} path
 * @param {() => void} wake
 * @param {Native} native
 * @returns {OpenFile}
 */
export function openToReplace(path, wake, native) {
  if (path === "-" || path === "/dev/stdout") return descriptorFile(1, wake);
  const policy = new Policy(native);
  const { target, descriptor } = followLinks(path, policy);
  if (descriptor >= 0) return descriptorFile(descriptor, wake);
  const old = statIfAny(target);
  if (old?.isDirectory() || path.endsWith("/")) throw new Error("it is a folder; name a file");
  if (descriptor !== NO_DESCRIPTOR || (old && !old.isFile())) {
    return pipeFile(fs.createWriteStream(target, { flags: old?.isFile() ? "a" : "w" }), wake, false);
  }
  if (old) fs.accessSync(target, fs.constants.W_OK); // A rename would pass over a read-only file.
  const place = new Place(target, policy);
  return openIn(place, () => {
    const opened = place.addDraft((draft) => fs.openSync(draft, "wx"));
    if (old) inheritPermissions(place.draft, target, old, policy);
    return newFile(opened, wake, () => {
      fs.renameSync(place.draft, target);
      return syncFolder(dirname(target));
    });
  });
}

/**
 * @param {string} path
 * @param {Policy} policy
 * @returns {fs.Stats | undefined} What is there now.
 */
function checkReplaceable(path, policy) {
  const old = statIfAny(path);
  if (!old) return undefined;
  if (!old.isDirectory()) throw new Error("a file has that name; choose another");
  fs.accessSync(path, fs.constants.W_OK);
  if (!statIfAny(join(path, FOLDER_MARKER)) && fs.readdirSync(path).length > 0) {
    throw new Error("Dovetail did not write it; choose a new or empty folder");
  }
  const stranger = findStranger(path, policy, false);
  if (!stranger) return old;
  throw new Error(`it holds "${stranger}", which Dovetail did not write; move that away, or choose another folder`);
}

/**
 * Node cannot exchange two names, so the path is missing for a moment. The old folder ends up at the draft's path.
 * @param {Place} place
 */
function exchange({ draft, target }) {
  const aside = draft + SET_ASIDE_ENDING;
  fs.renameSync(target, aside);
  try {
    fs.renameSync(draft, target);
  } catch (thrown) {
    fs.renameSync(aside, target);
    throw thrown;
  }
  fs.renameSync(aside, draft); // Half removed, it must not be put back.
}

/**
 * @param {string} path
 * @param {() => void} wake
 * @param {Native} native
 * @returns {OpenFile}
 */
export function openFolder(path, wake, native) {
  if (["", ".", ".."].includes(basename(path))) throw new Error("it cannot be replaced; name a folder inside it");
  const policy = new Policy(native);
  const place = new Place(followLinks(path, policy).target, policy);
  return openIn(place, () => {
    const old = checkReplaceable(place.target, policy);
    place.addDraft((draft) => fs.mkdirSync(draft));
    // First, since its group and default ACL pass to what is made in it.
    if (old) inheritPermissions(place.draft, place.target, old, policy);
    fs.writeFileSync(join(place.draft, FOLDER_MARKER), "");
    const publish = () => {
      if (checkReplaceable(place.target, policy)) exchange(place);
      else fs.renameSync(place.draft, place.target);
      return syncFolder(dirname(place.target));
    };
    return {
      add(name) {
        // One level at a time, so that a draft that has been removed is not made again without its earlier files.
        for (let end = name.indexOf("/"); end >= 0; end = name.indexOf("/", end + 1)) {
          const folder = join(place.draft, name.slice(0, end));
          if (!statIfAny(folder)) fs.mkdirSync(folder);
        }
        return newFile(fs.openSync(join(place.draft, name), "wx"), wake, () => undefined);
      },
      commit: inStages(wake, () => syncTree(place.draft), publish),
      close() {},
    };
  });
}
