// What the editor offers: verbs as the package's own source documents them, and column names inside strings.
import { syntaxTree } from "@codemirror/language";
import { SOURCES } from "./sources.js";

/** @import { Completion, CompletionSource } from "@codemirror/autocomplete" */
/** @import { Column } from "./table.js" */

const AGGREGATES = ["count", "sum", "avg", "min", "max", "median", "first", "last", "stddev", "string_agg"];

/**
 * @param {string} file
 * @param {string} owner A pattern for what comes before a function's name.
 * @returns {Completion[]}
 */
function functionsOf(file, owner) {
  const source = SOURCES.get(`/lua/dovetail/${file}.lua`) ?? "";
  const definitions = source.matchAll(new RegExp(`((?:^---.*\\n)*)^function ${owner}(\\w+)(\\(.*\\))`, "gm"));
  return [...definitions].map(([, comment, label, detail]) => {
    const sentences = [...comment.matchAll(/^---([^@].*)/gm)].map((line) => line[1].replaceAll("`", ""));
    return { label, detail, info: sentences.join(" ") || undefined, type: "function" };
  });
}

const VERBS = [
  ...new Map(
    ["verbs", "grouping", "function_verbs", "actions"]
      .flatMap((file) => functionsOf(file, "(?:Dataset|Grouped):"))
      .map((verb) => /** @type {const} */ ([verb.label, verb])),
  ).values(),
];
const SOURCE_FUNCTIONS = functionsOf("init", "dt\\.");

/**
 * @param {Column} column
 * @param {string} quote That of the Lua string it goes into.
 * @returns {Completion}
 */
function inExpression({ name, type }, quote) {
  const quoted = `"${name.replaceAll('"', '""')}"`.replace(new RegExp(`[\\\\${quote}]`, "g"), "\\$&");
  return { label: name, detail: type, apply: /^[a-z_]\w*$/i.test(name) ? name : quoted, type: "property", boost: 1 };
}

/**
 * @param {() => Column[]} knownColumns
 * @param {() => string[]} fileNames
 * @returns {CompletionSource}
 */
export function completer(knownColumns, fileNames) {
  return (context) => {
    const token = syntaxTree(context.state).resolveInner(context.pos, -1);
    const word = context.matchBefore(/[\p{L}\p{N}_]*/u);
    if (!word || token.name === "comment") return null;
    const before = context.state.sliceDoc(context.state.doc.lineAt(word.from).from, word.from);
    const named = [...context.state.doc.toString().matchAll(/\bas (\w+)/g)].map(([, name]) => ({ name, type: "" }));
    const columns = [...new Map([...named, ...knownColumns()].map((column) => [column.name, column])).values()];
    /** @param {Completion[]} options */
    const offer = (options) => ({ from: word.from, options, validFor: /^\w*$/ });

    if (/\b(read|lines)\s*\(?\s*["']$/.test(before)) return offer(fileNames().map((label) => ({ label })));
    if (token.name === "string") {
      if (!word.text && !context.explicit) return null;
      const quote = context.state.sliceDoc(token.from, token.from + 1) === "'" ? "'" : '"';
      return offer([
        ...columns.map((column) => inExpression(column, quote)),
        ...AGGREGATES.map((label) => ({ label })),
      ]);
    }
    if (before.endsWith(":")) return offer(VERBS);
    if (/\bdt\.$/.test(before)) return offer(SOURCE_FUNCTIONS);
    if (/\brow\.$/.test(before)) return offer(columns.map(({ name, type }) => ({ label: name, detail: type })));
    return null;
  };
}
