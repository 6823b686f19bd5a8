// Builds elements. Users' text only ever becomes text nodes.
/**
 * @template {Tag} T
 * @param {T} tag
 * @param {Properties<T> | Record<string, never>} properties
 * @param {...Child} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role") element.setAttribute(name, String(value));
    else Object.assign(element, { [name]: value });
  }
  return fill(element, ...children);
}

/** @type {<E extends Element>(element: E, ...children: Child[]) => E} */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {any[]} */ (children).flat(Infinity).filter(Boolean));
  return element;
}

/** @param {string} className @param {...Child} children */
export const box = (className, ...children) => h("div", { className }, ...children);
/** @param {...Child} children */
export const muted = (...children) => h("span", { className: "muted" }, ...children);
/** @param {string} key */
export const kbd = (key) => h("kbd", { "aria-hidden": "true" }, key);
/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

/** @param {Child} label @param {Action} action @param {Properties<"button"> & { key?: string }} [options] */
export function button(label, action, { key, ...properties } = {}) {
  /** @param {MouseEvent & { currentTarget: any }} event */
  const onclick = (event) => {
    // The second half of a double click would land on the next card.
    if (event.detail > 1) return;
    if (event.detail) event.currentTarget.blur();
    action();
  };
  const shortcut = key ? { "aria-keyshortcuts": key } : {};
  return h("button", { type: "button", onclick, ...shortcut, ...properties }, key && kbd(key), label);
}

// Neutral text has two kinds of markup: fenced blocks and inline code.
/** @param {string} text */
export function prose(text) {
  return text.split(/^```.*\n([^]*?)\n```$/m).map((part, index) => {
    if (index % 2) return h("pre", {}, part);
    const paragraphs = part.split(/\n{2,}/).filter((paragraph) => paragraph.trim());
    return paragraphs.map((paragraph) => h("p", {}, inline(paragraph.trim())));
  });
}

/** @param {string} text */
export const inline = (text) =>
  text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));

/** @param {Place | null} place */
export function where(place) {
  if (!place) return "No location given";
  const lines = place.line ? `:${place.line}${place.end_line ? `-${place.end_line}` : ""}` : "";
  return place.path + lines + (place.on_base ? " (before)" : "");
}

/** @param {HTMLElement} root @param {string} title @param {...Child} children */
export function dialog(root, title, ...children) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() });
  const close = button("Close", () => element.close(), { key: "Esc", className: "quiet" });
  root.append(fill(element, h("header", {}, h("h2", {}, title), close), box("dialog-body", children)));
  element.showModal();
  /** @type {HTMLElement} */ (element.querySelector("textarea, .focus"))?.focus();
  return element;
}

/** @param {string} title @param {...Child} children */
export const message = (title, ...children) => box("message", h("h2", {}, title), children);
/** @param {string} page @param {string} label */
export const pageLink = (page, label) => h("a", { className: "button primary", href: `/${page}` }, label);
