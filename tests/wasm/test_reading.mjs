// What reading asks of the platform in JavaScript: TextDecoder, folders and URLs.
import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { decoderImports } from "../../zig-out/wasm/src/decoders.js";
import { Dovetail, delay, newFolder } from "./support.mjs";

const dt = await Dovetail.open({ memory: "16MB", log: "off" });
const latin = (text) => Buffer.from(text, "latin1");
const namesOf = async (input, options) => (await dt.read(input, options).collect()).map((row) => row.name);

async function* byteByByte(bytes) {
  for (const byte of bytes) yield Uint8Array.of(byte);
}

// The bytes are those of Python's codecs.
for (const [encoding, hex, text] of [
  ["windows-1252", "8063e99c93", "€céœ“"],
  ["latin-1", "8063e9", "€cé"],
  ["windows-1251", "cceef1eae2e0", "Москва"],
  ["shift_jis", "938c8b9e955c", "東京表"],
  ["gbk", "b1b1bea9", "北京"],
]) {
  test(`${encoding} is decoded whole, byte by byte, and over many pieces`, async () => {
    const row = Buffer.concat([Buffer.from(hex, "hex"), latin(",1\n")]);
    const file = (count) => Buffer.concat([latin("name,n\n"), ...Array(count).fill(row)]);
    assert.deepEqual(await namesOf(byteByByte(file(2)), { encoding }), [text, text]);
    assert.deepEqual(await namesOf(file(50000), { encoding }), Array(50000).fill(text));
  });
}

test("a byte order mark names UTF-16, and a U+FFFD in the file is no fault", async () => {
  const little = Buffer.from("\ufeffname,n\n😀é\ufffd,1\n", "utf16le");
  for (const bytes of [little, Buffer.from(little).swap16()])
    assert.deepEqual(await namesOf(byteByByte(bytes)), ["😀é\ufffd"]);
});

test("a byte that does not decode is an error with its line, or is skipped or replaced", async () => {
  const bytes = latin("name,n\na,1\nb\x81 c,2\nd,3\n");
  for (const options of [{}, { encoding: "shift_jis" }]) {
    await assert.rejects(namesOf(bytes, options), { code: "bad_data", message: /line 3: .*on_error/ });
    assert.deepEqual(await namesOf(bytes, { ...options, onError: "skip" }), ["a", "d"]);
    assert.deepEqual(await namesOf(bytes, { ...options, onError: "replace" }), ["a", "b\ufffd c", "d"]);
  }
  await assert.rejects(namesOf(bytes, { encoding: "klingon" }), { code: "bad_option", message: /klingon/ });
});

test("no TextDecoder gets 2 GiB, and a character that spans two pieces survives its replacement", (t) => {
  const totals = new Map();
  const { decode } = TextDecoder.prototype;
  t.mock.method(TextDecoder.prototype, "decode", function (bytes, options) {
    totals.set(this, (totals.get(this) ?? 0) + bytes.length);
    return bytes.length > 1000 ? "" : decode.call(this, bytes, options);
  });
  const bytes = new Uint8Array(1 << 26); // All of it is only counted.
  const parts = [];
  const native = { bytes, text: () => "shift_jis", encode: (part) => parts.push(part) };
  const imports = decoderImports({ native });
  const id = imports.open_decoder(0);
  bytes.set(Buffer.from("938c2c93", "hex"));
  imports.decode(id, 0, 1, 0, 0);
  for (let piece = 0; piece < 40; piece++) {
    imports.decode(id, 0, bytes.length, 0, 0);
    imports.decode(id, 1, 3, 0, 0);
  }
  assert.equal(parts.join(""), "東,".repeat(40));
  assert.ok(Math.max(...totals.values()) < 2 ** 31);
});

test("a folder is read with its keys, and a filter on them opens no other file", async () => {
  const folder = join(newFolder(), "sales");
  const rows = [1, 2, 3].map((n) => ({ n, year: 2024 + (n % 2) }));
  await dt.from(rows).write(folder, { partitionBy: "year", keepKeys: false });
  assert.deepEqual(await dt.read(folder).sort("n").collect(), rows);
  fs.writeFileSync(join(folder, "year=2025/part-0.csv"), latin("n\n\xe9\n"));
  assert.deepEqual(await dt.read(folder).filter("year = 2024").collect(), [rows[1]]);
});

test("a late JSON key from a URL is no error unless the job uses it", async (t) => {
  const server = createServer(async (_, response) => {
    response.write('{"a":1}\n');
    await delay(700);
    response.end('{"a":2,"b":1}\n');
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const rows = dt.read(`http://127.0.0.1:${server.address().port}/rows.jsonl`);
  assert.deepEqual(await rows.agg("sum(a) as total").collect(), [{ total: 3 }]);
});

test("`path` names the rows inside a JSON document", async () => {
  const document = new Blob(['{"page": 1, "data": [{"name": "a"}, {"name": "b"}]}']);
  assert.deepEqual(await namesOf(document, { path: "$.data" }), ["a", "b"]);
});
