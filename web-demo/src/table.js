// Reads any rows of a result, which is a CSV file that the engine wrote and may be far larger than memory.

/** @typedef {{ name: string, type: string }} Column */
/** @typedef {(string | null)[]} Row */

const [QUOTE, NEWLINE] = [34, 10];
const [FIRST_CHUNK_BYTES, LARGEST_CHUNK_BYTES] = [1 << 16, 1 << 24];
const LINES_PER_MARK = 256;

/** @param {Column} column */
export const isNumeric = ({ type }) => /^(int64|float64|decimal)/.test(type);

/**
 * @param {string} text Whole lines. An empty field is NULL unless it has quotes.
 * @returns {Row[]}
 */
function parse(text) {
  /** @type {Row[]} */
  const rows = [[]];
  for (let at = 0; at < text.length; at++) {
    const start = at;
    let isQuoted = false;
    for (; at < text.length && (isQuoted || (text[at] !== "," && text[at] !== "\n")); at++) {
      if (text[at] === '"') isQuoted = !isQuoted;
    }
    const field = text.slice(start, at);
    rows[rows.length - 1].push(field[0] === '"' ? field.slice(1, -1).replaceAll('""', '"') : field || null);
    if (text[at] === "\n") rows.push([]);
  }
  return rows.slice(0, -1);
}

/** @param {string} text Starts with a type, such as `struct("a)" decimal(4,2), b text)`. */
function leadingType(text) {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/"[^"]*"|[(),\n]/g)) {
    if (token === "(") depth++;
    else if (token === ")") depth--;
    else if (depth === 0) return text.slice(0, index);
  }
  return text;
}

/**
 * @param {string[]} names
 * @param {string} plan It ends with "columns: name type, name type".
 * @returns {Column[]}
 */
function withTypes(names, plan) {
  let rest = plan.slice(plan.lastIndexOf(`\ncolumns: ${names[0]} `) + "\ncolumns: ".length);
  return names.map((name) => {
    const type = rest.startsWith(`${name} `) ? leadingType(rest.slice(name.length + 1)) : "text";
    rest = rest.slice(`${name} ${type}, `.length);
    return { name, type };
  });
}

/**
 * Calls `visit` with the start of each line after the first, until it answers true.
 * @param {Blob} file
 * @param {number} offset The start of a line.
 * @param {(start: number) => boolean} visit
 */
async function scanLines(file, offset, visit) {
  let isQuoted = false;
  for (let size = FIRST_CHUNK_BYTES; offset < file.size; size = Math.min(2 * size, LARGEST_CHUNK_BYTES)) {
    const bytes = new Uint8Array(await file.slice(offset, offset + size).arrayBuffer());
    let quote = bytes.indexOf(QUOTE);
    /** @param {number} end */
    const passQuotesBefore = (end) => {
      for (; quote >= 0 && quote < end; quote = bytes.indexOf(QUOTE, quote + 1)) isQuoted = !isQuoted;
    };
    for (let end = bytes.indexOf(NEWLINE); end >= 0; end = bytes.indexOf(NEWLINE, end + 1)) {
      passQuotesBefore(end);
      if (!isQuoted && visit(offset + end + 1)) return;
    }
    passQuotesBefore(bytes.length);
    offset += size;
  }
}

export class Table {
  /** @type {Column[]} */
  columns = [];
  /** Where every so many lines start, as far as the file has been looked at. The header is line 0. */
  #marks = [0];

  /** @param {Blob} file @param {number} rowCount */
  constructor(file, rowCount) {
    this.file = file;
    this.rowCount = rowCount;
  }

  /** @param {import("./run.js").Run} run One that has a result. */
  static async of({ result, rowCount, job }) {
    const table = new Table(/** @type {Blob} */ (result), rowCount);
    const [header = []] = await table.rows(-1, 1);
    table.columns = withTypes(
      header.map((name) => name ?? ""),
      job?.plan ?? "",
    );
    return table;
  }

  /** @param {number} wanted @returns {Promise<number>} Where that line starts, or the file's size. */
  async #startOf(wanted) {
    const mark = Math.min(Math.floor(wanted / LINES_PER_MARK), this.#marks.length - 1);
    let [line, start] = [mark * LINES_PER_MARK, this.#marks[mark]];
    if (line === wanted) return start;
    await scanLines(this.file, start, (next) => {
      start = next;
      if (++line % LINES_PER_MARK === 0) this.#marks[line / LINES_PER_MARK] = start;
      return line === wanted;
    });
    return start;
  }

  /** @param {number} first From 0. @param {number} count */
  async rows(first, count) {
    const start = await this.#startOf(first + 1);
    const end = await this.#startOf(first + 1 + count);
    const rows = parse(await this.file.slice(start, end).text());
    // In a row of nothing but NULLs the engine marks one with quotes.
    return rows.map((row) => row.map((cell, i) => (cell === "" && this.#lacksEmptyValue(i) ? null : cell)));
  }

  /** @param {number} position */
  #lacksEmptyValue(position) {
    return !["text", "bytes"].includes(this.columns[position]?.type ?? "text");
  }
}
