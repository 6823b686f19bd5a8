// The rating screen: one claim beside its code.
import { fetchAhead } from "./code/code-source.js";
import { viewer } from "./code/viewer.js";
import { call, randomId, session, stored } from "./common/api.js";
import { claimPanel, tag } from "./common/claim.js";
import { activeClock } from "./common/clock.js";
import { box, button, counted, fill, h, message, muted, pageLink } from "./common/dom.js";
import { every, listen, shortcuts } from "./common/events.js";
import { outbox } from "./common/outbox.js";
import { choicesOf, verdictForm } from "./common/verdict-form.js";
import { deck, repeatsOf } from "./rating/deck.js";
import {
  askToFlag,
  askToSkip,
  askToSplit,
  showFeedback,
  showHelp,
  showHistory,
  summary,
} from "./rating/rate-dialogs.js";
import { repeats } from "./rating/repeats.js";
import { trail } from "./rating/undo-trail.js";

const CODE_AHEAD = 8;
const MOST_AHEAD = 200;
const CARDS_WITH_INTRODUCTION = 3;
const IN_HISTORY = "Your earlier answers are in History.";
const AFTER_MOVE = {
  "step-back": "You have stepped back from that change, and your ratings on it no longer count.",
  "come-back": "You are back on that change, and your ratings on it count again.",
};

/** @param {HTMLElement} root @param {{ guidelines: string }} settings */
export function start(root, { guidelines }) {
  const clock = activeClock(root);
  const cards = deck({ unsent: () => mail.waiting(), onChange: draw });
  const mail = outbox(root, { position, onReceipt });
  const form = verdictForm({ onDone: answer, onCitedChange: () => code.remark(), origin: sharedOrigin });
  const places = repeats({ onLook: look, onTick: form.redraw });
  const code = viewer(root, { evidence: form.cited, onCite: form.cite });
  // The tickets of the undos that are on their way, by id.
  /** @type {Map<string, string>} */
  const undoing = new Map();
  /** @type {HeldCard | null} */
  let card = null;
  // The card on screen was not among the repeats that were just dealt with, and must be shown afresh.
  let isStale = false;
  let isWaiting = false;

  /** @type {Record<string, [string, Action]>} */
  const actions = {
    z: ["Undo", () => attempt(undo)],
    s: [
      "Skip",
      () =>
        card &&
        askToSkip(root, {
          onSkip: (evidence) => answer({ action: "skip", evidence }),
          onStepBack: card.case && (() => move("step-back", card.case)),
        }),
    ],
    p: ["Split", () => card && !card.practice && askToSplit(root, card.claim, split.bind(null, randomId()))],
    f: ["Flag", () => card && !card.practice && askToFlag(root, flag)],
    h: ["History", () => attempt(openHistory)],
    "?": ["Help", () => showHelp(root, guidelines)],
  };
  const tools = box(
    "tools",
    Object.entries(actions).map(([key, [label, action]]) =>
      button(label, () => isWaiting || action(), { key: key.toUpperCase(), className: "quiet" }),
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
  // It stays on the page, so that a screen reader says each claim that is put in it.
  const spoken = h("div", { className: "spoken", "aria-live": "polite", "aria-atomic": "true" });
  const remark = h("div", { className: "remark", role: "status" });
  const welcome = box("welcome");
  fill(reading, spoken, places.element, welcome);
  fill(
    root,
    box("side", box("line", tally, mail.status), bar, enough, mail.refusals, remark, reading, form.element, tools),
    code.element,
  );

  /** @returns {DeckPosition} */
  function position() {
    return { showing: card?.ticket, ahead: cards.state.cards.slice(1, MOST_AHEAD).map((other) => other.ticket) };
  }

  /** @param {Api.Receipt} receipt */
  function onReceipt({ gone, refused }) {
    cards.dropAhead((other) => gone.includes(other.ticket));
    if (Object.keys(refused).length) trail.markRefused(Object.keys(refused));
    const stillAnswered = [...undoing].filter(([id]) => id in refused).map(([, ticket]) => ticket);
    if (stillAnswered.length) {
      trail.push({ kind: "final", why: `That answer could not be undone. ${IN_HISTORY}` });
      cards.discard((other) => stillAnswered.includes(other.ticket));
    }
    if (cards.isLow() || gone.length || Object.keys(refused).length) cards.refill();
  }

  function sharedOrigin() {
    const [first, ...others] = places.ticked();
    return others.every((other) => other.origin === first.origin) ? first?.origin : null;
  }

  /** @param {string} text */
  const say = (text, kind = "") => fill(remark, box(`notice ${kind}`, text));

  // One at a time, so that a second key cannot act on what the first has yet to change.
  /** @param {Action} action */
  async function attempt(action) {
    if (isWaiting) return;
    try {
      const reply = action();
      form.element.inert = isWaiting = reply instanceof Promise;
      if (isWaiting) await reply;
    } catch (error) {
      say(error.message, "trouble");
    }
    form.element.inert = isWaiting = false;
  }

  /** @param {Judgment} judgment */
  function answer(judgment) {
    const [answered, { practice, claim }] = [places.ticked(), card];
    if (!answered.length) return form.redraw();
    const seconds = clock.lap() / answered.length;
    /** @param {HeldCard} each */
    const given = (each) => ({
      origin: each.origin,
      ...judgment,
      ticket: each.ticket,
      seconds,
      replaces: each.revising?.id,
    });
    const ids = mail.addAll(answered.map(given), claim);
    const evidence = judgment.verdict && judgment.evidence;
    if (practice) trail.push({ kind: "final", why: "A practice answer counts in no figure, and cannot be undone." });
    else trail.push({ kind: "answer", ids, cards: answered, evidence, unticked: places.unticked() });
    isStale = true;
    cards.next(answered);
    const did = judgment.action === "skip" ? "Skipped" : "Answered";
    if (answered.length > 1) say(`${did} at ${answered.length} places. Z undoes them all.`);
    if (practice && judgment.verdict) showFeedback(root, practice, judgment.verdict);
  }

  /** @param {string} evidence */
  function flag(evidence) {
    mail.add({ ticket: places.inView().ticket, action: "flag", evidence }, card.claim);
    trail.push({ kind: "final", why: `A flag cannot be undone. ${IN_HISTORY}` });
    say("Flagged. Now rate or skip the card.");
  }

  // A step leaves the trail only once it is undone, so that Z never falls through to an earlier one.
  function undo() {
    const begun = [form, places].find((part) => part.isBegun());
    if (begun) return begun.takeBack();
    const last = trail.last();
    if (!last) return say(`There is nothing to undo. ${IN_HISTORY}`);
    if (last.kind === "final") return say(last.why);
    if (last.kind === "refused") return (trail.pop(), say("That answer was not saved, so there was nothing to undo."));
    if (last.kind === "answer") return last.cards[0].revising ? takeBackRevision(last) : takeBackAnswer(last);
    return last.kind === "split" ? takeBackSplit(last) : takeBackMove(last);
  }

  // The server refuses an undo that follows a refused one, so that a quick second Z stops at a lock too.
  const undoOnItsWay = () => mail.waiting().findLast(({ id }) => undoing.has(id))?.id;

  /** @param {Undoable} last */
  function takeBackAnswer({ ids, cards: answered, evidence, unticked }) {
    const after = undoOnItsWay();
    const undos = answered.map(({ ticket }, index) => ({
      ticket,
      after,
      action: /** @type {const} */ ("undo"),
      replaces: ids[index],
    }));
    mail.addAll(undos, answered[0].claim).forEach((id, index) => undoing.set(id, answered[index].ticket));
    trail.pop();
    cards.putBack(
      answered.map((each) => ({ ...each, evidence, unticked })),
      { undone: true },
    );
    mail.flush().then(cards.refill);
  }

  /** @param {Undoable} last */
  function takeBackRevision({ ids: [id], cards: [{ revising: past, ticket, claim }] }) {
    /** @type {Judgment} */
    const earlier = { action: past.verdict ? "rate" : "skip", ...choicesOf(past), evidence: past.evidence ?? "" };
    const restoredId = mail.add({ ...earlier, ticket, replaces: id, after: undoOnItsWay() }, claim);
    undoing.set(restoredId, ticket);
    trail.pop();
    trail.rename(past.id, restoredId);
    revise({ ...past, id: restoredId });
  }

  /** @param {Undoable} last */
  async function takeBackSplit({ id, claims, cards: whole }) {
    await mail.flush();
    // Sent again, a split only says which edit it was. Its first reply may never have come.
    await call("undo", await call("split", { id, ticket: whole[0].ticket, claims }));
    trail.pop();
    cards.discard(() => true);
    cards.putBack(whole, { undone: false });
    cards.redeal();
  }

  /** @param {Undoable} last */
  async function takeBackMove({ kind: done, case: caseKey }) {
    const kind = done === "step-back" ? "come-back" : "step-back";
    await mail.flush();
    await call(kind, { case: caseKey });
    trail.pop();
    await showMove(kind, caseKey);
  }

  async function openHistory() {
    await mail.flush();
    showHistory(root, {
      onRevise: revise,
      onComeBack: (caseKey) => attempt(() => move("come-back", caseKey)),
    });
  }

  /** @param {Api.PastAnswer} past */
  function revise(past) {
    cards.putBack([{ ...past.card, revising: past, evidence: past.verdict && past.evidence }], { undone: false });
  }

  const keepAnswer = () => cards.discard((other) => other.revising);

  /** @param {string} id @param {string[]} claims */
  async function split(id, claims) {
    const whole = places.inView();
    await mail.flush();
    await trail.around({ kind: "split", id, claims, cards: [whole] }, () =>
      call("split", { id, ticket: whole.ticket, claims }),
    );
    isStale = true;
    cards.discard((other) => other.ticket === whole.ticket);
    await cards.redeal();
  }

  /** @param {keyof typeof AFTER_MOVE} kind @param {string} caseKey */
  async function move(kind, caseKey) {
    await mail.flush();
    await trail.around({ kind, id: `${kind} ${caseKey}`, case: caseKey }, () => call(kind, { case: caseKey }));
    await showMove(kind, caseKey);
  }

  /** @param {keyof typeof AFTER_MOVE} kind @param {string} caseKey */
  async function showMove(kind, caseKey) {
    if (kind === "step-back") cards.discard((other) => other.case === caseKey);
    await cards.redeal();
    say(AFTER_MOVE[kind]);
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
    if (held[0] && (held[0] !== card || isStale)) present(held[0]);
    if (!held.length) rest();
    setTimeout(() => fetchAhead(card ? coming() : []), 20);
  }

  // A long run of repeats must not keep the next claim's code from being fetched.
  function coming() {
    const [, ...ahead] = cards.state.cards;
    const others = ahead.filter((other) => other.claim !== card.claim);
    return [...others.slice(0, CODE_AHEAD), ...ahead.slice(0, 2)];
  }

  /** @param {HeldCard} next */
  function present(next) {
    [card, isStale] = [next, false];
    clock.lap();
    places.show(repeatsOf(cards.state.cards), card.unticked);
    delete card.unticked;
    form.show(card);
    fill(remark);
    fill(welcome, cards.state.done < CARDS_WITH_INTRODUCTION && introduction());
    look();
    reading.scrollTop = 0;
  }

  function look() {
    const shown = places.inView();
    const tags = [card.practice && tag("Practice"), card.revising && tag(`Revising: ${summary(card.revising)}`)];
    const keep = card.revising && button("Keep my answer", keepAnswer, { key: "Esc", className: "quiet" });
    fill(spoken, claimPanel(shown, code, tags, keep));
    code.show(shown.case, shown.place);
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
      h("p", {}, "Answer with a digit. It saves at once, and Z undoes it."),
      button("Got it", () => (stored.offer("introduced", true), notice.remove())),
    );
    return notice;
  }

  async function rest() {
    if (card) fill(remark);
    if (card || !spoken.children.length) fill(spoken, message("Looking for your next card…"));
    places.show([]);
    fill(welcome);
    form.show((card = null));
    const { loaded, trouble } = cards.state;
    if (trouble) return fill(spoken, message("No cards can be fetched", h("p", {}, trouble)));
    const todo = loaded && !mail.waiting().length && (await call("todo").catch(/** @returns {null} */ () => null));
    const shown = todo && whatNext(todo, cards.state.left > 0);
    if (shown && !card && shown.textContent !== spoken.textContent) fill(spoken, shown);
  }

  const leave = () => (card?.revising ? { escape: keepAnswer } : {});
  const toolKeys = Object.fromEntries(Object.entries(actions).map(([key, [, action]]) => [key, action]));
  const cardKeys = () => card && { ...code.keys, ...places.keys(), ...leave(), ...form.keys() };
  shortcuts(root, () => (isWaiting ? {} : { ...toolKeys, ...cardKeys() }));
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
