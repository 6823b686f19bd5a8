// What opens over the rating card: help, history, and the forms for skipping, flagging and splitting.
import { call } from "../common/api.js";
import { box, button, dialog, fill, h, inline, kbd, muted, prose, where } from "../common/dom.js";
import { listen } from "../common/events.js";
import { LONGEST_NOTE, VERDICTS, titled } from "../common/verdict-form.js";

const LABEL_MEANINGS = {
  Category:
    "Runtime: the program misbehaves. Test: a test is wrong or missing. Maintainability: it works, but invites mistakes. Cosmetic: style or wording.",
  Severity:
    "Critical: data loss, a security hole or an outage. High: a main path breaks. Medium: an edge case breaks. Low: little harm.",
  Origin: "Introduced: this change caused it. Pre-existing: it was there before.",
};
const KEYS = {
  "1 2 3": "Verdict; after 1, the category, severity and origin",
  "4 0": "True but trivial; not a claim",
  T: "Toggle a preselected origin, before you give the severity",
  "N B X A": "Where a message is repeated: next and previous place; tick or untick it; only this one, or all",
  E: "Write evidence",
  "J K C": "Move down and up the code, and cite the line",
  "W L": "Switch between the diff and the whole file; return to the cited line",
  "[ ] /": "Previous and next file; find (Shift+Enter searches all files)",
  I: "The change's context and contract",
  "Z H": "Undo; your history",
  "S P F": "Skip; split a card that makes two claims; flag one that gives its reviewer away",
};
const SKIP_REASONS = ["I don't know this language or area", "I need more context", "The claim is unclear"];

/** @param {[Child, string][]} pairs */
const definitions = (pairs) =>
  h(
    "dl",
    {},
    pairs.map(([term, meaning]) => [h("dt", {}, term), h("dd", {}, meaning)]),
  );

/** @param {HTMLElement} root @param {string} guidelines */
export function showHelp(root, guidelines) {
  dialog(
    root,
    "How to rate",
    guidelines && [h("h3", {}, "Your lead's guidelines"), box("prose", prose(guidelines))],
    h("h3", {}, "Verdicts"),
    definitions(Object.entries(VERDICTS).map(([verdict, meaning]) => [titled(verdict), meaning])),
    h("h3", {}, "Labels for a supported claim"),
    definitions(Object.entries(LABEL_MEANINGS)),
    h("h3", {}, "Keys"),
    definitions(
      Object.entries(KEYS).map(([keys, meaning]) => [keys.split(" ").map((key) => h("kbd", {}, key)), meaning]),
    ),
  );
}

/** @param {Api.PastAnswer} answer */
export const summary = (answer) =>
  [answer.verdict ?? "skipped", answer.own_category ?? answer.category, answer.severity, answer.origin]
    .filter(Boolean)
    .map(titled)
    .join(" · ");

/**
 * @param {HTMLElement} root
 * @param {{ onRevise(answer: Api.PastAnswer): void, onComeBack(caseKey: string): void }} options
 */
export function showHistory(root, { onRevise, onComeBack }) {
  const list = box("list", muted("Loading…"));
  const shown = dialog(
    root,
    "Your ratings, newest first",
    h("p", { className: "muted" }, "Choose one to change its verdict or its note."),
    list,
  );
  /** @type {HTMLButtonElement[]} */
  const entries = [];
  /** @param {Api.PastAnswer} answer */
  const entry = (answer) =>
    button(
      [
        h("b", {}, summary(answer)),
        h("span", { className: "one-line" }, inline(answer.card.claim)),
        h(
          "span",
          { className: "one-line muted" },
          where(answer.card.place),
          answer.evidence && ` · ${answer.evidence}`,
        ),
        answer.locked && muted(answer.locked),
      ],
      () => (shown.close(), onRevise(answer)),
      { disabled: Boolean(answer.locked) },
    );
  /** @param {[string, string]} titledCase */
  const wayBack = ([caseKey, title]) =>
    button(
      [h("b", {}, `You stepped back from “${title}”`), "Come back to it. Your ratings there will count again."],
      () => (shown.close(), onComeBack(caseKey)),
    );
  async function load() {
    const page = await call("history", { offset: entries.length }).catch(
      /** @returns {undefined} */ (error) => void fill(list, error.message),
    );
    if (!page) return;
    const added = page.answers.map(entry);
    entries.push(...added);
    fill(
      list,
      Object.entries(page.stepped_back).map(wayBack),
      entries,
      page.more && button("Older", load),
      !entries.length && muted("You have no ratings."),
    );
    added.find((entry) => !entry.disabled)?.focus();
  }
  load();
}

// A form whose action may be refused. It stays until the reply, so a refusal shows in it with what was typed.
/**
 * @param {HTMLElement} root
 * @param {string} title
 * @param {string} explanation
 * @param {(attempt: (run: Action) => Action) => Child} fields
 * @param {string} label
 * @param {Action} action
 */
function ask(root, title, explanation, fields, label, action) {
  const problem = h("p", { className: "needed", role: "alert" });
  let isWaiting = false;
  /** @param {Action} run */
  const attempt = (run) => async () => {
    // By a second press, the next card may already lie behind the form.
    if (isWaiting) return;
    header.inert = isWaiting = true;
    try {
      await run();
      shown.close();
    } catch (error) {
      fill(problem, error.message);
    }
    header.inert = isWaiting = false;
  };
  const confirm = button(label, attempt(action), { className: "primary", key: "Ctrl+Enter" });
  const shown = dialog(root, title, h("p", {}, explanation), fields(attempt), problem, confirm);
  const header = shown.querySelector("header");
  listen(shown, "keydown", (event) => isWaiting && event.key === "Escape" && event.preventDefault());
  shown.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat) confirm.click();
  });
}

/** @param {string} label */
const textBox = (label, value = "") =>
  h("textarea", {
    "aria-label": label,
    placeholder: label,
    value,
    rows: value ? 5 : 2,
    maxLength: Math.max(LONGEST_NOTE, value.length),
  });

/** @param {HTMLElement} root @param {{ onSkip(reason: string): unknown, onStepBack?: Action }} options */
export function askToSkip(root, { onSkip, onStepBack }) {
  const reason = textBox("Another reason");
  /** @param {(run: Action) => Action} attempt */
  const fields = (attempt) => [
    box(
      "list",
      SKIP_REASONS.map((text, index) =>
        button(
          text,
          attempt(() => onSkip(text)),
          { className: index ? "" : "focus" },
        ),
      ),
      onStepBack &&
        button(
          [
            "I wrote this change: take me off all of its cards",
            muted("Your ratings on it stop counting. You can come back in History."),
          ],
          attempt(onStepBack),
        ),
    ),
    reason,
  ];
  const skip = () =>
    reason.value.trim() ? onSkip(reason.value) : Promise.reject(new Error("Choose a reason, or write one."));
  ask(
    root,
    "Skip this card",
    "It passes to another rater. If you looked and cannot tell, choose Unresolved instead.",
    fields,
    "Skip",
    skip,
  );
}

/** @param {HTMLElement} root @param {(reason: string) => unknown} onFlag */
export function askToFlag(root, onFlag) {
  const reason = textBox("What gave it away?");
  const explanation =
    "Use this if the wording tells you which reviewer wrote it. The report counts flagged cards, and a flag cannot be undone. Then rate or skip the card.";
  ask(
    root,
    "Flag this card",
    explanation,
    () => reason,
    "Flag",
    () => onFlag(reason.value),
  );
}

/** @param {HTMLElement} root @param {string} claim @param {(claims: string[]) => unknown} onSplit */
export function askToSplit(root, claim, onSplit) {
  const boxes = [textBox("First claim", claim), textBox("Second claim", claim)];
  const explanation =
    "Leave one claim in each box, by deleting the rest. Each becomes a card of its own. You can undo this until someone else rates one, or the case is regrouped.";
  ask(
    root,
    "Split this card",
    explanation,
    () => boxes,
    "Split",
    () => onSplit(boxes.map((field) => field.value)),
  );
}

/** @param {HTMLElement} root @param {Api.Practice} practice @param {Api.Verdict} verdict */
export function showFeedback(root, practice, verdict) {
  const [leads, yours] = [practice.verdict, verdict].map((word) => titled(word).toLowerCase());
  const title = leads === yours ? `✓ Your lead also says ${yours}` : `Your lead says ${leads}; you said ${yours}`;
  const next = button([kbd("Enter"), "Next card"], () => shown.close(), { className: "primary focus" });
  const shown = dialog(root, title, box("prose", prose(practice.feedback)), next);
}
