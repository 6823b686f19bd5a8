// The rating screen: one claim beside its code.
import { call, session, stored } from "./api.js";
import { claimPanel, tag } from "./claim.js";
import { activeClock } from "./clock.js";
import { fetchAhead } from "./code-source.js";
import { deck } from "./deck.js";
import { box, button, counted, fill, h, message, muted, pageLink } from "./dom.js";
import { every, listen, shortcuts } from "./events.js";
import { outbox } from "./outbox.js";
import { askToFlag, askToSkip, askToSplit, showFeedback, showHelp, showHistory, summary } from "./rate-dialogs.js";
import { verdictForm } from "./verdict-form.js";
import { viewer } from "./viewer.js";

const CODE_AHEAD = 8;
const CARDS_WITH_INTRODUCTION = 3;

/** @param {HTMLElement} root @param {{ guidelines: string }} settings */
export function start(root, { guidelines }) {
  const clock = activeClock(root);
  const cards = deck({ unsent: () => mail.waiting(), onChange: draw });
  const mail = outbox(root, { position, onReceipt });
  const form = verdictForm({ onDone: answer, onCitedChange: () => code.remark() });
  const code = viewer(root, { evidence: form.cited, onCite: form.cite });
  /** @type {Undoable[]} */
  const undoable = [];
  /** @type {HeldCard | null} */
  let card = null;

  /** @type {Record<string, [string, Action]>} */
  const actions = {
    z: ["Undo", undo],
    s: [
      "Skip",
      () =>
        card &&
        askToSkip(root, {
          onSkip: (evidence) => answer({ action: "skip", evidence }),
          onStepBack: card.case && stepBack,
        }),
    ],
    p: ["Split", () => card && !card.practice && askToSplit(root, card.claim, split)],
    f: [
      "Flag",
      () =>
        card &&
        !card.practice &&
        askToFlag(root, (evidence) => mail.add({ ticket: card.ticket, action: "flag", evidence }, card.claim)),
    ],
    h: ["History", () => mail.flush().then(() => showHistory(root, revise))],
    "?": ["Help", () => showHelp(root, guidelines)],
  };
  const tools = box(
    "tools",
    Object.entries(actions).map(([key, [label, action]]) =>
      button(label, action, { key: key.toUpperCase(), className: "quiet" }),
    ),
  );
  const bar = h("progress", { "aria-label": "Your progress" });
  const enough = h(
    "div",
    { className: "notice", role: "status", hidden: true },
    "The study has enough ratings to decide, so you can stop. Thank you.",
  );
  const tally = h("span");
  const reading = h("div", { className: "reading", tabIndex: 0, role: "region", "aria-label": "Claim" });
  fill(
    root,
    box("side", box("line", tally, mail.status), bar, enough, mail.refusals, reading, form.element, tools),
    code.element,
  );

  /** @returns {DeckPosition} */
  function position() {
    return { showing: card?.ticket, ahead: cards.state.cards.slice(1, 6).map((other) => other.ticket) };
  }

  /** @param {Api.Receipt} receipt */
  function onReceipt({ gone, refused }) {
    cards.dropAhead((other) => gone.includes(other.ticket));
    if (cards.isLow() || gone.length || Object.keys(refused).length) cards.refill();
  }

  /** @param {Judgment} judgment */
  function answer(judgment) {
    const answered = card;
    const id = mail.add(
      { ...judgment, ticket: card.ticket, seconds: clock.lap(), replaces: card.revising?.id },
      card.claim,
    );
    if (!card.practice) undoable.push({ id, card, evidence: judgment.verdict && judgment.evidence });
    cards.next();
    if (answered.practice && judgment.verdict) showFeedback(root, answered.practice, judgment.verdict);
  }

  async function undo() {
    const last = undoable.pop();
    if (!last) return actions.h[1]();
    if (last.card.revising && !last.split) return takeBackRevision(last);
    if (last.split) {
      const problem = await call("undo", last.split).then(
        /** @returns {null} */ () => null,
        (error) => error,
      );
      if (problem) return reading.prepend(box("notice trouble", problem.message));
      cards.discard(() => true);
    } else mail.add({ ticket: last.card.ticket, action: "undo", replaces: last.id }, last.card.claim);
    cards.putBack({ ...last.card, revising: null, evidence: last.evidence }, { undone: !last.split });
    mail.flush().then(cards.refill);
  }

  /** @param {Undoable} last */
  function takeBackRevision({ id, card: revised }) {
    const { id: earlierId, verdict, category, severity, origin, evidence } = revised.revising;
    const choices = /** @type {Choices} */ ({ verdict, category, severity, origin });
    /** @type {Judgment} */
    const earlier = { action: verdict ? "rate" : "skip", ...choices, evidence: evidence ?? "" };
    const restoredId = mail.add({ ...earlier, ticket: revised.ticket, replaces: id }, revised.claim);
    for (const other of undoable) if (other.id === earlierId) other.id = restoredId;
    revise({ ...revised.revising, id: restoredId });
  }

  /** @param {Api.PastAnswer} past */
  function revise(past) {
    cards.putBack({ ...past.card, revising: past, evidence: past.verdict && past.evidence }, { undone: false });
  }

  const keepAnswer = () => cards.discard((other) => other.revising);

  /** @param {string[]} claims */
  async function split(claims) {
    undoable.push({ card, split: await call("split", { ticket: card.ticket, claims }) });
    cards.discard((other) => other === card);
    await cards.refill();
  }

  async function stepBack() {
    await call("step-back", { case: card.case });
    cards.discard((other) => other.case === card.case);
    await cards.refill();
  }

  function draw() {
    const { done, left, pace, cards: held } = cards.state;
    const remaining = Math.max(left, 0);
    const minutes = pace && remaining && Math.ceil((pace * remaining) / 60);
    const time = minutes && ` · about ${minutes < 120 ? `${minutes} min` : `${Math.round(minutes / 60)} h`}`;
    fill(
      tally,
      h("b", {}, `${done.toLocaleString()} done`),
      held.length && muted(` · up to ${Math.max(remaining, 1).toLocaleString()} left`, time),
    );
    Object.assign(bar, { max: done + remaining || 1, value: done });
    enough.hidden = !cards.state.canStop;
    root.classList.toggle("empty", !held.length);
    if (held[0] && held[0] !== card) present(held[0]);
    if (!held.length) rest();
    setTimeout(() => fetchAhead(cards.state.cards.slice(1, CODE_AHEAD)), 20);
  }

  /** @param {HeldCard} next */
  function present(next) {
    card = next;
    clock.lap();
    form.show(card);
    const tags = [card.practice && tag("Practice"), card.revising && tag(`Revising: ${summary(card.revising)}`)];
    const keep = card.revising && button("Keep my answer", keepAnswer, { key: "Esc", className: "quiet" });
    fill(
      reading,
      claimPanel(card, code, tags, keep),
      cards.state.done < CARDS_WITH_INTRODUCTION && introduction(),
    ).scrollTop = 0;
    code.show(card.case, card.place);
  }

  function introduction() {
    if (stored.get("introduced")) return null;
    const notice = box(
      "notice",
      h(
        "p",
        {},
        h("b", {}, "Is this claim true of the code? "),
        "A reviewer made it, and you are not told which. The cited lines are marked ▶.",
      ),
      h("p", {}, "Answer with 1, 2 or 3. It saves at once, and Z undoes it."),
      button("Got it", () => (stored.set("introduced", true), notice.remove())),
    );
    return notice;
  }

  async function rest() {
    if (card || !reading.children.length) fill(reading, message("Looking for your next card…"));
    form.show((card = null));
    const { loaded, trouble } = cards.state;
    if (trouble) return fill(reading, message("No cards can be fetched", h("p", {}, trouble)));
    const todo = loaded && !mail.waiting().length && (await call("todo").catch(/** @returns {null} */ () => null));
    const shown = todo && whatNext(todo, cards.state.left > 0);
    if (shown && !card && shown.textContent !== reading.textContent) fill(reading, shown);
  }

  const leave = () => (card?.revising ? { escape: keepAnswer } : {});
  const toolKeys = Object.fromEntries(Object.entries(actions).map(([key, [, action]]) => [key, action]));
  shortcuts(root, () => ({ ...toolKeys, ...(card && { ...code.keys, ...leave(), ...form.keys() }) }));
  listen(root, "storage", () => {
    const answeredElsewhere = mail.waiting().map((other) => other.ticket);
    cards.dropAhead((other) => answeredElsewhere.includes(other.ticket));
  });
  // An idle rater's holds are left to expire, so that their cards return to the queue.
  every(root, 2000, () => (card ? cards.isDue() && clock.isActive() : !document.hidden) && cards.refill());
  draw();
  mail.flush().then(cards.refill);
}

/** @param {Api.Todo} todo @param {boolean} othersHoldCards */
function whatNext(todo, othersHoldCards) {
  const links = [
    todo.cases_to_match && pageLink("match", `Match ${counted(todo.cases_to_match, "case")}`),
    todo.may_resolve && pageLink("resolve", "Look for disagreements"),
    todo.reviews && pageLink("score", `Score ${counted(todo.reviews, "review")}`),
    todo.blinding_pairs && pageLink("blinding", `Guess ${counted(todo.blinding_pairs, "pair")} for the blinding check`),
  ].filter(Boolean);
  const explanation = othersHoldCards ? "The remaining cards are with other raters." : "Thank you.";
  return message(
    "No cards for you right now",
    h("p", {}, `${explanation} New cards and tie-breaks appear here by themselves.`),
    box("line", links, session.isLead && pageLink("progress", "See progress")),
  );
}
