// Where a run's output files stay, in the origin-private file system, for as long as the page shows them.
// A tab holds a lock for each of its files. So a file with no lock is a leftover of a tab that is gone.

const FOLDER = "dovetail-results";

async function openFolder() {
  return (await navigator.storage.getDirectory()).getDirectoryHandle(FOLDER, { create: true });
}

/** Rejects where the page has no storage. */
export async function removeOldResults() {
  const folder = await openFolder();
  for await (const name of folder.keys()) {
    await navigator.locks.request(
      name,
      { ifAvailable: true },
      (lock) => lock && folder.removeEntry(name).catch(() => {}),
    );
  }
}

/** @returns {Promise<{ name: string, release: () => Promise<unknown> }>} */
export function reserveResults() {
  const name = crypto.randomUUID();
  const { promise: isUnwanted, resolve: giveUp } = Promise.withResolvers();
  function release() {
    giveUp(null);
    return held;
  }
  const { promise: reservation, resolve: reserved } = Promise.withResolvers();
  const held = navigator.locks.request(name, () => {
    reserved({ name, release });
    return isUnwanted;
  });
  return reservation;
}

/**
 * For a worker.
 * @param {string} name
 */
export async function openResults(name) {
  const file = await (await openFolder()).getFileHandle(name, { create: true });
  /** @type {import("../../wasm/src/spill-folder.js").SyncHandle} */
  const handle = await /** @type {any} */ (file).createSyncAccessHandle();
  return {
    /** @type {import("./worker/disk.js").Backing["read"]} */
    read: (offset, into) => handle.read(into, { at: offset }),
    /** @type {import("./worker/disk.js").Backing["write"]} */
    write(offset, bytes) {
      if (handle.write(bytes, { at: offset }) === bytes.length) return bytes.length;
      throw new Error("the browser's storage quota for this site is full; free some space");
    },
    finish() {
      handle.close();
      return file.getFile();
    },
  };
}
