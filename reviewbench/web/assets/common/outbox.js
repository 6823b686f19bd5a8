// Answers wait in localStorage, one key each so that tabs cannot overwrite one another, until the server has them.
import { StorageFull, call, randomId, stored } from "./api.js";
import { box, button, fill, h } from "./dom.js";
import { every, listen } from "./events.js";

const BATCH = 25;
const CLAIM_SHOWN = 300;
// Sending these again would fail again.
const FINAL_STATUSES = [409, 413, 422];

/** @type {(folder: string) => OutboxEntry[]} */
const entries = (folder) =>
  stored
    .under(folder)
    .map((name) => ({ name, ...stored.get(name) }))
    .filter((entry) => entry.answer);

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
  // Why an answer is neither on the server nor in storage. It stands until the next answer is taken.
  let unkept = "";

  // Takes all of the answers or none, and gives their ids.
  /** @param {Omit<Api.Answer, "id">[]} answers @param {string} claim */
  function addAll(answers, claim) {
    // Numbered after whatever waits, so that an undo is never sent before the rating that it undoes.
    const first = Number(stored.under("outbox/").at(-1)?.split("/")[1] ?? 0) + 1;
    const ids = answers.map(randomId);
    const names = ids.map((id, index) => `outbox/${String(first + index).padStart(9, "0")}/${id}`);
    const taken = answers.every((answer, index) =>
      stored.offer(names[index], { answer: { ...answer, id: ids[index] }, claim: claim.slice(0, CLAIM_SHOWN) }),
    );
    if (!taken) names.forEach(stored.remove);
    unkept = taken ? "" : new StorageFull().message;
    showRefusals();
    showStatus();
    if (!taken) throw new StorageFull();
    setTimeout(flush);
    return ids;
  }

  /** @param {Omit<Api.Answer, "id">} answer @param {string} claim */
  const add = (answer, claim) => addAll([answer], claim)[0];

  const flush = () => (sending ??= send().finally(() => (sending = null)));

  async function send() {
    for (let batch, size = BATCH; (batch = entries("outbox/").slice(0, size)).length;) {
      /** @type {Api.Receipt} */
      let receipt;
      try {
        receipt = await call("answers", { answers: batch.map((entry) => entry.answer), ...position() });
      } catch (error) {
        trouble = error.message;
        if (!FINAL_STATUSES.includes(error.status)) return showStatus();
        // One bad answer must not cost the others, so they go again one by one.
        size = 1;
        if (batch.length > 1) continue;
        receipt = { refused: { [batch[0].answer.id]: trouble }, gone: [] };
      }
      for (const { name, answer, claim } of batch) {
        const reason = receipt.refused[answer.id];
        stored.remove(name);
        if (reason && !stored.offer(`refused/${answer.id}`, { answer, claim, reason })) unkept = reason;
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
    let [state, text] = ["saved", "✓ Saved"];
    if (unkept) [state, text] = ["trouble", "✕ Not saved: storage is full"];
    else if (waiting) [state, text] = [trouble ? "trouble" : "waiting", `◌ ${waiting} waiting to save`];
    else if (refused) [state, text] = ["trouble", `✕ ${refused} not saved`];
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
        h(
          "p",
          {},
          h("b", {}, `Not saved: ${answer.verdict?.replaceAll("_", " ") ?? answer.action ?? "scores"}. `),
          reason,
        ),
        h("p", { className: "one-line muted" }, claim),
        answer.evidence && h("p", {}, `Your note: ${answer.evidence}`),
        button("Dismiss", dismiss(name)),
      ),
    );
    const kept = trouble && box("notice", `${trouble} Your answers are kept in this browser, and will be sent.`);
    if (unkept) notices.unshift(box("notice trouble", unkept));
    if (refusals.textContent !== box("", kept, notices).textContent) fill(refusals, kept, notices);
  }

  every(root, 1000, flush);
  listen(root, "storage", () => (showRefusals(), showStatus()));
  showRefusals();
  showStatus();
  return { status, refusals, add, addAll, flush, waiting: () => entries("outbox/").map((entry) => entry.answer) };
}
