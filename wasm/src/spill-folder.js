// The folder of temporary files in the origin-private file system.
// A browser refuses to remove a file that has an open handle, and closes the handles of a tab that is gone. So a file
// that can be removed is a leftover, and tabs need no other way to keep out of each other's way.

/**
 * @typedef {object} SyncHandle A FileSystemSyncAccessHandle, which only a dedicated worker has.
 * @property {(into: Uint8Array, place: { at: number }) => number} read
 * @property {(bytes: Uint8Array, place: { at: number }) => number} write
 * @property {() => void} close
 */
/**
 * @typedef {object} SpillFile
 * @property {(offset: number, into: Uint8Array) => number} read
 * @property {(offset: number, bytes: Uint8Array) => number} write
 * @property {() => Promise<void>} remove
 */

const FOLDER = "dovetail-spill";
const ATTEMPTS = 5;
const FULL = "the browser's storage quota for this site is full; free some space, or raise `memory`";

async function openFolder() {
  return (await navigator.storage.getDirectory()).getDirectoryHandle(FOLDER, { create: true });
}

/** Rejects where the page has no storage. */
export async function removeLeftovers() {
  const folder = await openFolder();
  for await (const name of folder.keys()) await folder.removeEntry(name).catch(() => {});
}

/**
 * @param {FileSystemDirectoryHandle} folder
 * @param {string} name
 * @returns {Promise<SpillFile>}
 */
async function create(folder, name) {
  /** @type {any} */
  const file = await folder.getFileHandle(name, { create: true });
  /** @type {SyncHandle} */
  const handle = await file.createSyncAccessHandle();
  return {
    read: (offset, into) => handle.read(into, { at: offset }),
    write(offset, bytes) {
      try {
        // Some browsers report a full quota only through the count.
        if (handle.write(bytes, { at: offset }) === bytes.length) return bytes.length;
      } catch (cause) {
        if (!isFull(cause)) throw cause;
      }
      throw new Error(FULL);
    },
    async remove() {
      handle.close();
      await folder.removeEntry(name).catch(() => {});
    },
  };
}

/** @param {unknown} error */
function isFull(error) {
  return error instanceof DOMException && error.name === "QuotaExceededError";
}

/** Another tab that is starting may remove a new file before its handle is open, and then a second try is due. */
export async function createSpillFile() {
  for (let attempt = 1; ; attempt++) {
    try {
      return await create(await openFolder(), crypto.randomUUID());
    } catch (error) {
      if (isFull(error)) throw new Error(FULL);
      if (attempt === ATTEMPTS) throw error;
    }
  }
}
