// The verdict, its labels and its evidence. Nothing is preselected, and nothing carries over between cards.
import { stored } from "./api.js";
import { box, button, fill, h, kbd, muted, where } from "./dom.js";

/** @type {Record<string, string>} */
export const VERDICTS = {
  supported: "The code shows that the claim is true.",
  unsupported: "The claim is false, or the code gives no ground for it.",
  unresolved: "You looked, and cannot tell from what is here.",
};
/** @type {Record<string, string[]>} */
export const LABELS = {
  category: ["runtime", "test", "maintainability", "cosmetic"],
  severity: ["critical", "high", "medium", "low"],
  origin: ["introduced", "preexisting"],
};
const LONGEST_NOTE = 10_000;
/** @param {string} word */
export const titled = (word) => (word === "preexisting" ? "Pre-existing" : word[0].toUpperCase() + word.slice(1));

/** @param {{ onDone(judgment: Judgment): void, onCitedChange(): void }} options */
export function verdictForm({ onDone, onCitedChange }) {
  /** @type {HeldCard | null} */
  let card = null;
  /** @type {Record<string, string>} */
  let chosen = {};
  /** @type {Place[]} */
  let cited = [];
  /** @type {Place[]} */
  let latest = [];
  const choices = box("choices");
  const chips = box("chips");
  const prompt = muted();
  const note = h("textarea", { rows: 2, maxLength: LONGEST_NOTE, "aria-label": "Evidence", oninput: keepDraft });
  const finish = button("Save", submit, { className: "primary", key: "Enter" });
  const element = box(
    "verdict-form",
    choices,
    h("label", {}, box("line", h("span", {}, kbd("E"), "Evidence ", prompt)), note),
    chips,
    finish,
  );
  note.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || !isChosen()) return;
    event.preventDefault();
    submit();
  });

  const nextLabel = () => chosen.verdict === "supported" && Object.keys(LABELS).find((name) => !chosen[name]);
  const isChosen = () => chosen.verdict && !nextLabel();
  const evidence = () =>
    [
      cited
        .map(where)
        .filter((place) => !note.value.split(/, |\n/).includes(place))
        .join(", "),
      note.value.trim(),
    ]
      .filter(Boolean)
      .join("\n");

  function keepDraft() {
    if (note.value || cited.length) stored.set(`draft/${card.ticket}`, { note: note.value, cited });
    else stored.remove(`draft/${card.ticket}`);
  }

  /** @param {string} name @param {string} value */
  function choose(name, value) {
    chosen = name === "verdict" ? { verdict: value } : { ...chosen, [name]: value };
    isChosen() ? submit() : draw();
  }

  function submit() {
    if (!isChosen()) return;
    if (card.needs_evidence && !evidence()) return (draw(), note.focus());
    const { ticket } = card;
    note.blur();
    onDone({ ...chosen, evidence: evidence() });
    if (card?.ticket !== ticket) stored.remove(`draft/${ticket}`);
  }

  /** @param {string} name @param {string[]} values @param {boolean} keyed */
  function options(name, values, keyed) {
    /** @param {string} value @param {number} index */
    const option = (value, index) =>
      button(titled(value), () => choose(name, value), {
        key: keyed ? String(index + 1) : undefined,
        className: value,
        title: VERDICTS[value] ?? "",
        "aria-pressed": chosen[name] === value,
      });
    const heading = name !== "verdict" && box("heading", titled(name));
    return h(
      "div",
      { className: `options ${name}`, role: "group", "aria-label": titled(name) },
      heading,
      values.map(option),
    );
  }

  function draw() {
    const labels = chosen.verdict === "supported" ? Object.entries(LABELS) : [];
    const groups = labels.map(([name, values]) => options(name, values, name === nextLabel()));
    if (groups.length) groups.at(-1).append(button("Back", cancel, { key: "Esc", className: "quiet" }));
    fill(choices, options("verdict", Object.keys(VERDICTS), !nextLabel()), groups);
    finish.hidden = !isChosen();
    fill(prompt, card.needs_evidence ? "(needed for this card)" : "(optional)").classList.toggle(
      "needed",
      !finish.hidden,
    );
    /** @param {Place} place */
    const chip = (place) =>
      button(`${where(place).split("/").at(-1)} ✕`, () => cite([place]), { "aria-label": `Remove ${where(place)}` });
    fill(chips, cited.map(chip));
  }

  function cancel() {
    chosen = {};
    draw();
  }

  // Adds a line, or takes it out. A range takes the place of the latest citation, and of any that it holds.
  /** @param {Place[]} places */
  function cite(places, isRange = false) {
    if (!card) return;
    /** @param {Place} outer @param {Place} inner */
    const holds = (outer, inner) =>
      outer.path === inner.path &&
      outer.on_base === inner.on_base &&
      outer.line <= inner.line &&
      (inner.end_line ?? inner.line) <= (outer.end_line ?? outer.line);
    const replaced = cited.filter((other) =>
      isRange ? latest.includes(other) || places.some((place) => holds(place, other)) : holds(other, places[0]),
    );
    latest = isRange || !replaced.length ? places : [];
    cited = [...cited.filter((other) => !replaced.includes(other)), ...latest];
    keepDraft();
    draw();
    onCitedChange();
  }

  /** @param {HeldCard | null} newCard */
  function show(newCard) {
    card = newCard;
    if (!card) return;
    const draft = stored.get(`draft/${card.ticket}`);
    [chosen, cited, note.value] = [{}, draft?.cited ?? [], draft?.note ?? card.evidence ?? ""];
    note.placeholder = "Write a note, or click lines of code. Esc returns to the keys.";
    draw();
  }

  /** @returns {Keys} */
  function keys() {
    const name = nextLabel() || "verdict";
    const values = LABELS[name] ?? Object.keys(VERDICTS);
    const digits = values.map((value, index) => [index + 1, () => choose(name, value)]);
    return {
      ...Object.fromEntries(digits),
      e: () => note.focus(),
      enter: submit,
      ...(chosen.verdict && { escape: cancel }),
    };
  }

  return { element, show, cite, keys, cited: () => cited };
}
