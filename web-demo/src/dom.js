import { spell } from "../../report/draw.mjs";

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} selector
 * @param {new () => T} [kind]
 * @param {ParentNode} [within]
 * @returns {T}
 */
export function find(selector, kind, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof (kind ?? HTMLElement))) throw new Error(`the page has no ${selector}`);
  return /** @type {T} */ (element);
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * The only way that markup gets into the page. It comes from the `html` tag, so all else in it is text.
 * @param {Element} element
 * @param {unknown} markup
 * @returns {boolean} Whether it has changed.
 */
export function fill(element, markup) {
  const text = spell(markup);
  if (shown.get(element) === text) return false;
  shown.set(element, text);
  element.innerHTML = text;
  return true;
}

/**
 * A blob that is a view of a file goes from disk to disk.
 * @param {Blob} blob
 * @param {string} name
 */
export function download(blob, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([blob], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
}

export const prefersCalm = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

/** Storage that a browser may refuse, where nothing is lost by going without. */
export const remembered = {
  /** @param {string} key */
  get(key) {
    try {
      return localStorage.getItem(`dovetail.v1.${key}`) ?? undefined;
    } catch {
      return undefined;
    }
  },
  /** @param {string} key @param {string} value */
  set(key, value) {
    try {
      localStorage.setItem(`dovetail.v1.${key}`, value);
    } catch {
      // It lasts for this visit only.
    }
  },
};
