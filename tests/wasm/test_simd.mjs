// The kernels that only this build has, against JavaScript's own reading of the same text.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Dovetail } from "./support.mjs";

const dt = await Dovetail.open({ log: "off" });
const DIGITS = ["98765432109876543", "10000000000000000", "99999999999999999", "70090400300200106"];

/** Each text follows more good rows than a sample has, so that only a kernel can notice it. */
const GOOD_ROWS = 40000;

function read(texts, options) {
  return dt.read(new Blob(["n;x\n", texts.map((text) => `${text};1\n`).join("")]), { delimiter: ";", ...options });
}

async function valuesOf(texts, options) {
  return (await read(texts, options).collect()).map((row) => row.n);
}

function wholeNumbers(mostDigits) {
  const sizes = Array.from({ length: mostDigits }, (_, index) => index + 1);
  const magnitudes = ["0", ...sizes.flatMap((size) => DIGITS.map((digits) => digits.slice(0, size)))];
  return magnitudes.flatMap((text) => [text, `-${text}`]);
}

test("integers of every size are read beside those of every other", async () => {
  const numbers = [...wholeNumbers(17), ""];
  const texts = numbers.flatMap((first) => numbers.flatMap((second) => [first, second]));
  const exact = (text) => (Number.isSafeInteger(Number(text)) ? Number(BigInt(text)) : BigInt(text));
  assert.deepEqual(
    await valuesOf(texts),
    texts.map((text) => (text === "" ? null : exact(text))),
  );
});

test("floats of every shape round as JavaScript rounds them, with either mark", async () => {
  const fractions = ["", ...wholeNumbers(10).filter((text) => !text.startsWith("-")), "00000001", "05"];
  const texts = wholeNumbers(9).flatMap((whole) => fractions.map((part) => (part ? `${whole}.${part}` : whole)));
  for (const decimal of [".", ","]) {
    const spelled = texts.map((text) => text.replace(".", decimal));
    assert.deepEqual(await valuesOf(spelled, { decimal }), texts.map(Number));
  }
});

test("decimals of every shape keep their digits, at even places or not, with either mark", async () => {
  for (let scale = 1; scale <= 9; scale++) {
    for (const least of [0, scale]) {
      const decimal = scale % 2 ? "." : ",";
      const fractions = Array.from({ length: scale - least + 1 }, (_, index) => "123456789".slice(0, least + index));
      const wholes = wholeNumbers(15 - scale).filter((whole) => whole !== "-0");
      const pairs = wholes.flatMap((whole) => fractions.map((part) => [whole, part]));
      const texts = pairs.map(([whole, part]) => (part ? whole + decimal + part : whole));
      const rows = await read(texts, { decimal }).select("n::text as n").collect();
      assert.deepEqual(
        rows.map((row) => row.n),
        pairs.map(([whole, part]) => `${whole}.${part.padEnd(scale, "0")}`),
      );
    }
  }
});

test("a late value that is not a plain number makes its column text, in either lane", async () => {
  const odd = ["007", "-01", "-x", "1-1", "--1", "1:", "1/", "12345678x", "x23456789", "01.5", "1.2.3", "1.5x", "é"];
  for (const good of ["12", "1.5"]) {
    for (const [index, text] of [...odd, ...odd].entries()) {
      const texts = [...Array(GOOD_ROWS + (index % 2)).fill(good), text, good, good, good];
      const rows = await read(texts).filter("cast(n as text) <> ?", good).collect();
      assert.deepEqual(rows, [{ n: text, x: 1 }]);
    }
  }
});

test("an error names its line, whatever ends the lines before it", async () => {
  for (const end of ["\n", "\r\n", "\r"]) {
    const rows = Array.from({ length: 50000 }, (_, row) => `${row},é${end}`).join("");
    await assert.rejects(dt.read(new Blob([`a,b${end}${rows}1,2,3${end}`])).collect(), /line 50002: the row has 3/);
  }
});
