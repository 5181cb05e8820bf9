// Names within the address, where a pack's file or a channel may have any character.

/**
 * @param {string} section
 * @param {string} name
 */
export function hrefOf(section, name) {
  return `#/${section}/${encodeURIComponent(name).replaceAll("%3A", ":")}`;
}

/** @param {string} encoded */
export function decoded(encoded) {
  try {
    return decodeURIComponent(encoded);
  } catch {
    // It was typed by hand, and the daemon will say that nothing has this name.
    return encoded;
  }
}
