// Listeners and timers that end when their screen leaves the page.
/** @param {HTMLElement} root @param {string} type @param {(event: any) => void} listener @param {EventTarget} target */
export function listen(root, type, listener, target = window) {
  /** @param {Event} event */
  const guarded = (event) => (root.isConnected ? listener(event) : target.removeEventListener(type, guarded, true));
  target.addEventListener(type, guarded, true);
}

/** @param {HTMLElement} root @param {number} milliseconds @param {Action} action */
export function every(root, milliseconds, action) {
  const timer = setInterval(() => (root.isConnected ? action() : clearInterval(timer)), milliseconds);
}

const REPEATABLE = new Set(["j", "k", "arrowdown", "arrowup"]);

// `current` gives the actions by lower-case key.
/** @param {HTMLElement} root @param {() => Keys} current */
export function shortcuts(root, current) {
  listen(root, "keydown", (event) => {
    const target = event.composedPath()[0];
    const key = event.key.toLowerCase();
    const typing = target.matches?.("textarea, select, input:not([type=checkbox]), [contenteditable]");
    if (event.repeat && !typing && (key === "enter" || key === " ")) event.preventDefault();
    if (root.querySelector("dialog[open]")) return;
    if (typing && key === "escape") target.blur();
    // Many keyboards type a symbol with AltGr, which Windows reports as Ctrl and Alt, or with Option on a Mac.
    const typedWithAlt = event.altKey && /^[^\w\s]$/.test(key);
    const modified = event.metaKey || ((event.ctrlKey || event.altKey) && !typedWithAlt);
    const action = current()[key];
    if (typing || modified || !action || (key === "enter" && target.matches?.("button, a, summary"))) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat || REPEATABLE.has(key)) action();
  });
}
