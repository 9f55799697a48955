// Puts a visitor's names into the scripts that the page writes, so that they stay text.

/** @param {string} text */
export function luaString(text) {
  const quote = text.includes('"') && !text.includes("'") ? "'" : '"';
  /** @param {string} character */
  function spell(character) {
    if (character < " ") return `\\${String(character.charCodeAt(0)).padStart(3, "0")}`;
    return character === quote || character === "\\" ? `\\${character}` : character;
  }
  return quote + [...text].map(spell).join("") + quote;
}

/** @param {string} name Of a column, for an expression. */
export const quotedName = (name) => `"${name.replaceAll('"', '""')}"`;
