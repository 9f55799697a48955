import { acceptCompletion, autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lua } from "@codemirror/legacy-modes/mode/lua";
import { EditorState, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers, WidgetType } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

/** @import { CompletionSource } from "@codemirror/autocomplete" */
/** @import { StateEffectType, Text } from "@codemirror/state" */
/** @import { Failure } from "./run.js" */

/** The engine ends a message about an expression with that expression, and carets under the mistake. */
const POINTER = /\n {2}(.*)\n {2}( *)(\^+)$/;
const SCRIPT_MISTAKES = ["bad_expression", "bad_option", "bad_data", "io_error", "overflow"];

/**
 * A plan is checked when it runs, far from the line that made it. So the place of a mistake in an expression, an option
 * or a path is where the script has the text that the message quotes.
 * @param {Text} doc
 * @param {Failure} failure
 * @returns {{ from: number, to: number } | undefined}
 */
function locate(doc, { code, message, line }) {
  const source = doc.toString().replace(/^\s*--.*/gm, (comment) => " ".repeat(comment.length));
  const [, expression, indent, carets] = message.match(POINTER) ?? [];
  if (expression) {
    const quoted = [`"${expression}"`, `'${expression}'`].map((text) => source.indexOf(text) + 1).find(Boolean);
    const start = quoted ?? source.indexOf(expression);
    const from = start + indent.length;
    if (start >= 0) return { from, to: Math.min(from + carets.length, doc.length) };
  }
  const name = expression
    ? expression.slice(indent.length, indent.length + carets.length)
    : message
        .match(/^cannot \w+ (.+?): |"(.+?)"/)
        ?.slice(1)
        .join("");
  const from = name && SCRIPT_MISTAKES.includes(code) ? source.indexOf(name) : -1;
  if (name && from >= 0) return { from, to: from + name.length };
  return line ? doc.line(Math.min(line, doc.lines)) : undefined;
}

class Complaint extends WidgetType {
  /** @param {string} message */
  constructor(message) {
    super();
    this.message = message;
  }

  toDOM() {
    const element = document.createElement("div");
    element.className = "complaint";
    element.textContent = this.message;
    return element;
  }
}

/** @type {StateEffectType<{ from: number, to: number, message: string } | null>} */
const complain = StateEffect.define();

/** Lasts until the next edit or run. */
const complaints = StateField.define({
  create: () => Decoration.none,
  update(marks, transaction) {
    const effect = transaction.effects.find((effect) => effect.is(complain));
    if (!effect) return transaction.docChanged ? Decoration.none : marks;
    if (!effect.value) return Decoration.none;
    const { from, to, message } = effect.value;
    const line = transaction.state.doc.lineAt(from);
    return Decoration.set(
      [
        Decoration.line({ class: "faulty-line" }).range(line.from),
        ...(from < to ? [Decoration.mark({ class: "mistake" }).range(from, to)] : []),
        Decoration.widget({ widget: new Complaint(message), block: true, side: 1 }).range(line.to),
      ],
      true,
    );
  },
  provide: (field) => EditorView.decorations.from(field),
});

export class Editor {
  #view;
  #extensions;

  /**
   * @param {HTMLElement} parent
   * @param {CompletionSource} complete
   * @param {() => void} onEdit
   */
  constructor(parent, complete, onEdit) {
    this.#extensions = [
      StreamLanguage.define(lua),
      syntaxHighlighting(classHighlighter),
      lineNumbers(),
      history(),
      bracketMatching(),
      closeBrackets(),
      autocompletion({ override: [complete], icons: false }),
      complaints,
      // Tab otherwise leaves the editor, and Ctrl-Enter is the page's.
      keymap.of([
        { key: "Tab", run: acceptCompletion },
        ...closeBracketsKeymap,
        ...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"),
        ...historyKeymap,
      ]),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Lua script" }),
      EditorView.updateListener.of((update) => update.docChanged && onEdit()),
    ];
    this.#view = new EditorView({ parent });
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  /** @param {string} text Starts a new history. */
  open(text) {
    this.#view.setState(EditorState.create({ doc: text.trimEnd(), extensions: this.#extensions }));
  }

  /** @param {string} text Can be undone. */
  replace(text) {
    this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert: text.trimEnd() } });
  }

  /** @param {Failure} [failure] */
  showFailure(failure) {
    const { doc } = this.#view.state;
    const place = failure && locate(doc, failure);
    const message = failure?.message.replace(POINTER, "").replace(/^script\.lua:\d+: /, "") ?? "";
    this.#view.dispatch({ effects: complain.of(place ? { from: place.from, to: place.to, message } : null) });
  }
}
