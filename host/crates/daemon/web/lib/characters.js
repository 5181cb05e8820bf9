// Characters that would hide or reorder the text around them.

const UNPRINTABLE = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** @param {string} character */
export function codePoint(character) {
  return `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`;
}

/** @param {string} text */
export function printable(text) {
  return text.replaceAll("\r\n", "\n").replace(UNPRINTABLE, codePoint);
}
