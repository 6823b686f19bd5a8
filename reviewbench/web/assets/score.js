// Scores one whole review on the rubric: a digit for each criterion, in turn.
import { viewer } from "./code/viewer.js";
import { call } from "./common/api.js";
import { activeClock } from "./common/clock.js";
import { box, button, counted, fill, h, message, muted, prose } from "./common/dom.js";
import { every, shortcuts } from "./common/events.js";
import { outbox } from "./common/outbox.js";
import { titled } from "./common/verdict-form.js";

const LOW = 4;

/**
 * @param {HTMLElement} root
 * @param {{ rubric: string, criteria: [string, string][], scale: number, guidelines: string }} settings
 */
export function start(root, { rubric, criteria, scale, guidelines }) {
  const clock = activeClock(root);
  const mail = outbox(root, { onReceipt: () => cards.length < LOW && refill() });
  const [tally, reading, documents] = [h("b"), box("reading"), box("viewer documents")];
  const code = viewer(root);
  const steps = Array.from({ length: scale }, (_, index) => index + 1);
  /** @type {Api.ReviewCard[]} */
  const answered = [];
  /** @type {Api.ReviewCard[]} */
  let cards = [];
  /** @type {Map<string, number>} */
  let scores = new Map();
  let left = 0;
  let answersGiven = 0;
  let [isAskingToLock, mayLock, wasUndone] = [false, false, false];
  const undoButton = button("Undo", undo, { key: "Z", className: "quiet" });
  const skipButton = button("Skip this review", skip, { key: "S", className: "quiet" });
  fill(
    root,
    box("side", box("line", tally, mail.status), mail.refusals, reading, box("tools", undoButton, skipButton)),
    box("side", documents, code.element),
  );
  present();

  const current = () => criteria.find(([name]) => !scores.has(name))?.[0];

  /** @returns {Promise<void>} */
  async function refill() {
    const [givenBefore, unsent] = [answersGiven, mail.waiting().map((answer) => answer.ticket)];
    // A case locks only when its first review is about to be shown, and never while reviews are fetched ahead.
    const may_lock = mayLock && !cards.length && !unsent.length;
    /** @type {Api.Reviews} */
    let reply;
    try {
      reply = await call("reviews", { rubric, may_lock });
    } catch (error) {
      if (!cards.length) tell("No reviews can be fetched", error.message);
      return;
    }
    if (answersGiven !== givenBefore) return;
    /** @param {Api.ReviewCard} card */
    const isUnsent = (card) => unsent.includes(card.ticket);
    const [shown] = cards;
    cards = [shown, ...reply.cards.filter((card) => card.ticket !== shown?.ticket && !isUnsent(card))].filter(Boolean);
    if (!unsent.length) left = reply.left;
    if (!answered.length && reply.last && !unsent.length) answered.push(reply.last);
    if (shown) return showTools();
    present();
    if (cards.length || unsent.length) return;
    if (reply.would_lock) return mayLock ? refill() : askToLock();
    mayLock = false;
    tell("No reviews to score right now", "Thank you.");
  }

  /** @param {string} title @param {string} text @param {Child} [action] */
  function tell(title, text, action) {
    isAskingToLock = false;
    const told = message(title, h("p", {}, text), action);
    // Drawing the same message again would take the focus from its button.
    if (reading.textContent !== told.textContent) fill(reading, told);
  }

  function askToLock() {
    tell(
      `${counted(left, "review")} to score`,
      "A whole review shows which claims belong together. Once you have seen one, your ratings on its case are " +
        "locked for good. If you want to change a rating, do that first, under History on the Rate page.",
      button("Start scoring", agreeToLock, { key: "Enter", className: "primary" }),
    );
    isAskingToLock = true;
  }

  function agreeToLock() {
    mayLock = true;
    refill();
  }

  /** @param {string} name @param {number} score */
  function choose(name, score) {
    const chosen = new Map(scores).set(name, score);
    if (chosen.size === criteria.length) return answer({ ticket: cards[0].ticket, scores: Object.fromEntries(chosen) });
    scores = chosen;
    draw();
  }

  function skip() {
    answer({ ticket: cards[0].ticket, action: "skip" });
  }

  /** @param {Omit<Api.Answer, "id">} given */
  function answer(given) {
    send({ ...given, seconds: clock.lap() }, cards[0]);
    answered.push(cards.shift());
    left -= 1;
    fill(reading, muted("Fetching the next review…"));
    present();
  }

  function undo() {
    if (scores.size) {
      scores.delete([...scores.keys()].at(-1));
      return draw();
    }
    const card = answered.at(-1);
    if (!card) return;
    send({ ticket: card.ticket, action: "undo" }, card);
    cards = [answered.pop(), ...cards.filter((other) => other.ticket !== card.ticket)];
    left += 1;
    present();
  }

  /** @param {Omit<Api.Answer, "id">} given @param {Api.ReviewCard} card */
  function send(given, card) {
    mail.add(given, card.review);
    wasUndone = given.action === "undo";
    answersGiven += 1;
  }

  function showTools() {
    fill(tally, cards.length && `Up to ${counted(Math.max(left, 1), "review")} left`);
    undoButton.disabled = !scores.size && !answered.length;
    skipButton.hidden = !cards.length;
    root.classList.toggle("partly-scored", scores.size > 0);
  }

  function present() {
    const [card] = cards;
    scores = new Map();
    clock.lap();
    root.classList.toggle("empty", !card);
    showTools();
    if (!card) return;
    isAskingToLock = false;
    /** @param {string} title @param {string} text @param {Properties<"div">} [properties] */
    const section = (title, text, properties) =>
      text &&
      h(
        "section",
        { tabIndex: 0, "aria-label": title },
        h("h3", {}, title),
        h("div", { className: "prose", ...properties }, prose(text)),
      );
    const answers = [
      section("Review to score", card.review || "The reviewer reported nothing.", { "data-testid": "review" }),
      section("Gold review", card.gold_review),
    ];
    fill(documents, !card.case && section(card.title || "What was asked", card.prompt), box("answers", answers));
    code.element.hidden = !card.case;
    if (card.case) code.show(card.case, null);
    draw();
  }

  function draw() {
    /** @type {(name: string) => (score: number) => Child} */
    const option = (name) => (score) =>
      button(String(score), () => choose(name, score), {
        "aria-pressed": scores.get(name) === score,
        "aria-label": `${name} ${score}`,
      });
    /** @param {[string, string]} criterion */
    const row = ([name, question]) =>
      box(
        `criterion ${name === current() ? "current" : ""}`,
        h("b", {}, name === current() && "▶ ", titled(name)),
        muted(question),
        box("options", steps.map(option(name))),
      );
    fill(
      reading,
      wasUndone && box("notice", "You took back your answer on this review. Score it again, or skip it."),
      muted(`Press a digit for each: 1 is worst, and ${scale} is best. The last one saves.`),
      criteria.map(row),
      guidelines && box("notice prose", prose(guidelines)),
    );
    showTools();
  }

  shortcuts(root, () => ({
    z: undo,
    ...(isAskingToLock && { enter: agreeToLock }),
    ...(cards.length && { s: skip }),
    ...(cards[0]?.case && code.keys),
    ...(cards.length && Object.fromEntries(steps.map((score) => [score, () => choose(current(), score)]))),
  }));
  every(root, 5000, () => cards.length || document.hidden || refill());
  mail.flush().then(refill);
}
