// usage: node wasm_peer.mjs PACKAGES duckdb-wasm SQL
//        node wasm_peer.mjs PACKAGES arquero CASE INPUT OUTPUT
// Runs one case in a JavaScript peer. Prints the CPU seconds of the query alone: loading the peer is not charged to it.
import { closeSync, openSync, writeSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const ROWS_PER_WRITE = 100000; // A whole large result is more than a string can hold.

const [packages, peer, ...words] = process.argv.slice(2);
const require = createRequire(join(packages, "any.js"));

/** The blocking build with native exceptions, which is its fastest on one thread, reads and writes Node's files itself. */
async function prepareDuckDb(sql) {
  const duckdb = require("@duckdb/duckdb-wasm/blocking");
  const bundle = (name) => ({ mainModule: require.resolve(`@duckdb/duckdb-wasm/dist/duckdb-${name}.wasm`) });
  const bundles = { mvp: bundle("mvp"), eh: bundle("eh") };
  const database = await duckdb.createDuckDB(bundles, new duckdb.VoidLogger(), duckdb.NODE_RUNTIME);
  await database.instantiate();
  const connection = database.connect();
  connection.query("set preserve_insertion_order = false; set autoinstall_known_extensions = false");
  return () => connection.query(sql);
}

async function prepareArquero(name, input, output) {
  const { loadCSV, op, toCSV } = await import(pathToFileURL(require.resolve("arquero")));
  const queries = {
    q1: { run: (table) => table.groupby("id1").rollup({ v1: op.sum("v1") }) },
    q3: { run: (table) => table.groupby("id3").rollup({ v1: op.sum("v1"), v3: op.mean("v3") }) },
    // A number cannot hold these keys.
    "sort-int": { parse: { k: BigInt }, run: (table) => table.orderby("k").reify() },
  };
  if (!Object.hasOwn(queries, name)) throw new Error(`there is no Arquero query for ${name}; pass --alone`);
  const { parse, run } = queries[name];
  return async () => {
    const result = run(await loadCSV(input, { parse }));
    const file = openSync(output, "w");
    for (let offset = 0; offset < result.numRows(); offset += ROWS_PER_WRITE) {
      writeSync(file, toCSV(result, { offset, limit: ROWS_PER_WRITE, header: offset === 0 }));
    }
    closeSync(file);
  };
}

const query = await (peer === "arquero" ? prepareArquero : prepareDuckDb)(...words);
const before = process.cpuUsage();
await query();
const { user, system } = process.cpuUsage(before);
console.log((user + system) / 1e6);
