// Answers wait in localStorage, one key each so that tabs cannot overwrite one another, until the server has them.
import { call, stored } from "./api.js";
import { box, button, fill, h } from "./dom.js";
import { every, listen } from "./events.js";

const BATCH = 25;
// Sending these again would fail again.
const FINAL_STATUSES = [409, 413, 422];

/** @type {(folder: string) => OutboxEntry[]} */
const entries = (folder) =>
  stored
    .under(folder)
    .map((name) => ({ name, ...stored.get(name) }))
    .filter((entry) => entry.answer);
const randomId = () => [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("-");

/**
 * @param {HTMLElement} root
 * @param {{ position?(): DeckPosition, onReceipt?(receipt: Api.Receipt): void }} [options]
 */
export function outbox(root, { position = () => ({}), onReceipt = () => {} } = {}) {
  const status = h("span", { className: "save-state", role: "status" });
  const refusals = h("div", { className: "refusals", role: "alert" });
  /** @type {Promise<void> | null} */
  let sending = null;
  let trouble = "";

  /** @param {Omit<Api.Answer, "id">} answer @param {string} claim */
  function add(answer, claim) {
    // Numbered after whatever waits, so that an undo is never sent before the rating that it undoes.
    const order = Number(stored.under("outbox/").at(-1)?.split("/")[1] ?? 0) + 1;
    const id = randomId();
    try {
      stored.set(`outbox/${String(order).padStart(9, "0")}/${id}`, { answer: { ...answer, id }, claim });
    } catch (error) {
      fill(status, "✕ Not saved: this browser's storage is full").dataset.state = "trouble";
      throw error;
    }
    showStatus();
    setTimeout(flush);
    return id;
  }

  const flush = () => (sending ??= send().finally(() => (sending = null)));

  async function send() {
    for (let batch; (batch = entries("outbox/").slice(0, BATCH)).length;) {
      /** @type {Api.Receipt} */
      let receipt;
      try {
        receipt = await call("answers", { answers: batch.map((entry) => entry.answer), ...position() });
      } catch (error) {
        trouble = error.message;
        if (!FINAL_STATUSES.includes(error.status)) return showStatus();
        receipt = { refused: Object.fromEntries(batch.map((entry) => [entry.answer.id, trouble])), gone: [] };
      }
      for (const { name, answer, claim } of batch) {
        const reason = receipt.refused[answer.id];
        if (reason) stored.set(`refused/${answer.id}`, { answer, claim, reason });
        stored.remove(name);
      }
      trouble = "";
      showRefusals();
      onReceipt(receipt);
    }
    showStatus();
  }

  function showStatus() {
    const waiting = stored.under("outbox/").length;
    const refused = stored.under("refused/").length;
    const [state, text] = waiting
      ? [trouble ? "trouble" : "waiting", `◌ ${waiting} waiting to save`]
      : refused
        ? ["trouble", `✕ ${refused} not saved`]
        : ["saved", "✓ Saved"];
    status.dataset.state = state;
    if (status.textContent !== text) fill(status, text);
    if (trouble) showRefusals();
  }

  function showRefusals() {
    /** @param {string} name */
    const dismiss = (name) => () => (stored.remove(name), showRefusals(), showStatus());
    const notices = entries("refused/").map(({ name, answer, claim, reason }) =>
      box(
        "notice trouble",
        h("p", {}, h("b", {}, `Not saved: ${answer.verdict ?? answer.action ?? "scores"}. `), reason),
        h("p", { className: "one-line muted" }, claim),
        answer.evidence && h("p", {}, `Your note: ${answer.evidence}`),
        button("Dismiss", dismiss(name)),
      ),
    );
    const kept = trouble && box("notice", `${trouble} Your answers are kept in this browser, and will be sent.`);
    if (refusals.textContent !== box("", kept, notices).textContent) fill(refusals, kept, notices);
  }

  every(root, 1000, flush);
  listen(root, "storage", () => (showRefusals(), showStatus()));
  showRefusals();
  showStatus();
  return { status, refusals, add, flush, waiting: () => entries("outbox/").map((entry) => entry.answer) };
}
