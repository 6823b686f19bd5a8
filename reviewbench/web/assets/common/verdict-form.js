// The verdict, its labels and its evidence. Only an origin is ever preselected, and nothing carries over between cards.
import { StorageFull, stored } from "./api.js";
import { box, button, fill, h, kbd, muted, where } from "./dom.js";

/** @type {Record<string, string>} */
export const VERDICTS = {
  supported: "The code shows that the claim is true.",
  unsupported: "The claim is false, or the code gives no ground for it.",
  unresolved: "You looked, and cannot tell from what is here.",
  trivial: "True, but too small to matter. It is stored as supported, cosmetic and low.",
  not_a_claim: "Praise, a summary or a bot's boilerplate. It counts neither for nor against its reviewer.",
};
/** @type {Record<string, string>} */
const VERDICT_KEYS = { supported: "1", unsupported: "2", unresolved: "3", trivial: "4", not_a_claim: "0" };
const TRIVIAL = { verdict: "supported", category: "cosmetic", severity: "low" };
/** @type {Record<string, string>} */
const TITLES = { preexisting: "Pre-existing", trivial: "True but trivial", not_a_claim: "Not a claim" };
/** @type {Record<string, string[]>} */
export const LABELS = {
  category: ["runtime", "test", "maintainability", "cosmetic"],
  severity: ["critical", "high", "medium", "low"],
  origin: ["introduced", "preexisting"],
};
export const LONGEST_NOTE = 10_000;
/** @param {string} word */
export const titled = (word) => (Object.hasOwn(TITLES, word) ? TITLES[word] : word[0].toUpperCase() + word.slice(1));

/** @param {Api.PastAnswer} past */
export const choicesOf = ({ verdict, category, own_category, severity, origin }) =>
  /** @type {Choices} */ ({ verdict, category, own_category, severity, origin });

// `origin` gives the origin to preselect, if any.
/** @param {{ onDone(judgment: Judgment): void, onCitedChange(): void, origin?(): string | null }} options */
export function verdictForm({ onDone, onCitedChange, origin = () => null }) {
  /** @type {HeldCard | null} */
  let card = null;
  /** @type {Record<string, string>} */
  let chosen = {};
  /** @type {Place[]} */
  let cited = [];
  /** @type {Place[]} */
  let latest = [];
  /** @type {Place[]} */
  let citedAtFirst = [];
  const choices = box("choices");
  const chips = box("chips");
  const prompt = muted();
  const note = h("textarea", {
    rows: 2,
    maxLength: LONGEST_NOTE,
    "aria-label": "Evidence",
    oninput: () => (keepDraft(), offerSave()),
  });
  const finish = button("Save", submit, { className: "primary", key: "Enter" });
  const element = box(
    "verdict-form",
    choices,
    h("label", {}, box("line", h("span", {}, kbd("E"), "Evidence ", prompt)), note),
    chips,
    finish,
  );
  note.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || !judgment()) return;
    event.preventDefault();
    submit();
  });

  // A revision takes as many keys as the first answer did, and does not undo its origin unasked.
  /** @returns {Record<string, string>} */
  const labels = () => ({ origin: origin() && (card.revising?.origin ?? origin()), ...chosen });
  const nextLabel = () => chosen.verdict === "supported" && Object.keys(LABELS).find((name) => !labels()[name]);
  /** @param {string} name */
  const valuesOf = (name) => [...LABELS[name], ...(name === "category" ? Object.keys(card.own_categories) : [])];

  // What would be saved now, if anything. In a revision, a new note alone keeps the earlier choices.
  /** @returns {Choices | null} */
  function judgment() {
    if (!chosen.verdict) {
      const past = card.revising;
      return past?.verdict && evidence() !== (past.evidence ?? "") ? choicesOf(past) : null;
    }
    if (chosen.verdict === "trivial") return /** @type {Choices} */ (TRIVIAL);
    if (chosen.verdict !== "supported") return chosen;
    if (nextLabel()) return null;
    const isOwn = !LABELS.category.includes(chosen.category);
    return {
      ...labels(),
      ...(isOwn && { category: card.own_categories[chosen.category], own_category: chosen.category }),
    };
  }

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

  // A revision keeps no draft, so that a note which was abandoned never comes back.
  function keepDraft() {
    if (!card.revising && (note.value || cited.length))
      stored.offer(`draft/${card.ticket}`, { note: note.value, cited });
    else stored.remove(`draft/${card.ticket}`);
  }

  /** @param {string} name @param {string} value */
  function choose(name, value) {
    chosen = name === "verdict" ? { verdict: value } : { ...chosen, [name]: value };
    judgment() ? submit() : draw();
  }

  function submit() {
    const choices = judgment();
    if (!choices) return;
    if (card.needs_evidence && !evidence()) return (draw(), note.focus());
    note.blur();
    stored.remove(`draft/${card.ticket}`);
    try {
      onDone({ ...choices, evidence: evidence() });
    } catch (error) {
      keepDraft();
      cancel();
      if (!(error instanceof StorageFull)) throw error;
    }
  }

  // The key of each value that has one now.
  /** @param {string} name @returns {Record<string, string>} */
  function keysOf(name) {
    if (name === "verdict") return nextLabel() ? {} : VERDICT_KEYS;
    const values = valuesOf(name);
    if (name === nextLabel())
      return Object.fromEntries(values.slice(0, 9).map((value, index) => [value, String(index + 1)]));
    const other = name === "origin" && labels().origin && values.find((value) => value !== labels().origin);
    return other ? { [other]: "T" } : {};
  }

  /** @param {string} name @param {string[]} values */
  function options(name, values) {
    const keyed = new Map(Object.entries(keysOf(name)));
    /** @param {string} value */
    const option = (value) =>
      button(titled(value), () => choose(name, value), {
        key: keyed.get(value),
        ...(name === "verdict" && { className: value, title: VERDICTS[value] }),
        "aria-pressed": labels()[name] === value,
      });
    const isPreselected = name === "origin" && labels().origin && !chosen.origin;
    const why = card.revising?.origin ? "as you gave it before" : "the change wrote the cited lines";
    const heading = name !== "verdict" && box("heading", titled(name), isPreselected && ` (preselected: ${why})`);
    return h(
      "div",
      { className: `options ${name}`, role: "group", "aria-label": titled(name) },
      heading,
      values.map(option),
    );
  }

  const shownLabels = () => (chosen.verdict === "supported" ? Object.keys(LABELS) : []);

  function offerSave() {
    finish.hidden = !judgment();
    finish.lastChild.textContent = chosen.verdict ? "Save" : "Save the note";
  }

  function draw() {
    const groups = shownLabels().map((name) => options(name, valuesOf(name)));
    if (groups.length) groups.at(-1).append(button("Back", cancel, { key: "Esc", className: "quiet" }));
    // The labels need the room of the two verdicts that have none.
    fill(choices, options("verdict", Object.keys(VERDICTS).slice(0, groups.length ? 3 : undefined)), groups);
    offerSave();
    fill(prompt, card.needs_evidence ? "(needed for this card)" : "(optional)").classList.toggle(
      "needed",
      card.needs_evidence && !finish.hidden,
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

  // Undo takes back an answer that is begun, so that a wrong first key does not withdraw the one before.
  const isBegun = () => Boolean(card && (chosen.verdict || `${cited.map(where)}` !== `${citedAtFirst.map(where)}`));

  function takeBack() {
    if (chosen.verdict) return cancel();
    setCited(citedAtFirst);
  }

  /** @param {Place[]} places */
  function setCited(places) {
    cited = places;
    keepDraft();
    draw();
    onCitedChange();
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
    setCited([...cited.filter((other) => !replaced.includes(other)), ...latest]);
  }

  /** @param {HeldCard | null} newCard */
  function show(newCard) {
    card = newCard;
    if (!card) return;
    const draft = card.revising ? null : stored.get(`draft/${card.ticket}`);
    [chosen, cited, note.value] = [{}, draft?.cited ?? [], draft?.note ?? card.evidence ?? ""];
    citedAtFirst = cited;
    note.placeholder = "Write a note, or click lines of code. Esc returns to the keys.";
    draw();
  }

  /** @returns {Keys} */
  function keys() {
    const choosing = ["verdict", ...shownLabels()].flatMap((name) =>
      Object.entries(keysOf(name)).map(([value, key]) => [key.toLowerCase(), () => choose(name, value)]),
    );
    return {
      ...Object.fromEntries(choosing),
      e: () => note.focus(),
      enter: submit,
      ...(chosen.verdict && { escape: cancel }),
    };
  }

  return { element, show, redraw: draw, isBegun, takeBack, cite, keys, cited: () => cited };
}
