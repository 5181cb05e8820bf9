// The one way in which anything reaches the page. A string only ever becomes a text node.

/**
 * @typedef {Node | string | number | null | undefined | false} Leaf
 * @typedef {Leaf | Children} Child
 * @typedef {Child[]} Children
 * @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Props
 */

const SVG = "http://www.w3.org/2000/svg";

/** Controls, and the marks that reorder the text around them. */
const UNPRINTABLE = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** @param {string} character */
export function codePoint(character) {
  return `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}>`;
}

/** @param {string} text */
export function printable(text) {
  return text.replaceAll("\r\n", "\n").replace(UNPRINTABLE, codePoint);
}

/** @type {WeakMap<Node, string[]>} */
const handlerNames = new WeakMap();

/**
 * @param {Child} child
 * @returns {Node[]}
 */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (child instanceof Node) return [child];
  if (child === null || child === undefined || child === false || child === "") return [];
  return [document.createTextNode(printable(String(child)))];
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Props} props
 * @param {Children} children
 */
function fill(element, props, children) {
  const handlers = [];
  for (const [name, value] of Object.entries(props)) {
    if (typeof value === "function") {
      Reflect.set(element, name, value);
      handlers.push(name);
    } else if (value !== null && value !== undefined && value !== false) {
      element.setAttribute(name === "key" ? "data-key" : name, value === true ? "" : printable(String(value)));
    }
  }
  if (handlers.length) handlerNames.set(element, handlers);
  element.append(...nodesOf(children));
  return element;
}

/**
 * A function among the props is a handler (`onclick`), and the rest are attributes.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Props} [props]
 * @param {Children} children
 */
export function el(tag, props = {}, ...children) {
  return fill(document.createElement(tag), props, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Props} [props]
 * @param {Children} children
 */
export function svg(tag, props = {}, ...children) {
  return fill(document.createElementNS(SVG, tag), props, children);
}

/** @param {Node} node */
function keyOf(node) {
  return node instanceof Element ? node.getAttribute("data-key") : null;
}

/**
 * Gives `parent` these children while keeping the nodes that it has, and with them the focus, the
 * selection, the scroll and what was typed. A node with a `key` only ever stands for that key. The
 * children of one with `data-own` are left to whoever put them there.
 * @param {Element} parent
 * @param {Children} children
 */
export function patch(parent, ...children) {
  const wanted = nodesOf(children);
  const given = new Set(wanted);
  /** @type {Map<string, Node[]>} */
  const spare = new Map();
  /** @param {Node} node */
  const kind = (node) => `${node.nodeName} ${keyOf(node) ?? ""}`;
  for (const node of parent.childNodes) {
    if (given.has(node)) continue;
    const alike = spare.get(kind(node));
    if (alike) alike.push(node);
    else spare.set(kind(node), [node]);
  }
  const kept = wanted.map((node) => {
    const old = node.isConnected ? undefined : spare.get(kind(node))?.shift();
    return old ? update(old, node) : node;
  });
  for (const node of [...spare.values()].flat()) parent.removeChild(node);

  // Moving a node takes its focus away, so the others move around the one that has it.
  const focused = kept.find((node) => node.contains(document.activeElement));
  /** @type {Node | null} */
  let next = parent.firstChild;
  for (const node of kept) {
    if (node === next || node === focused) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function update(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return old;
  }
  for (const name of old.getAttributeNames()) {
    // Whether a <details> is open is the reader's choice.
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const handlers = handlerNames.get(fresh) ?? [];
  for (const name of [...(handlerNames.get(old) ?? []), ...handlers]) {
    Reflect.set(old, name, Reflect.get(fresh, name));
  }
  handlerNames.set(old, handlers);
  const chosen = fresh instanceof HTMLSelectElement ? fresh.value : "";
  if (!old.hasAttribute("data-own")) patch(old, [...fresh.childNodes]);
  if (old instanceof HTMLSelectElement && old !== document.activeElement) old.value = chosen;
  return old;
}
