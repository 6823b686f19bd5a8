// Scores one whole review on the rubric: a digit for each criterion, in turn.
import { call } from "./api.js";
import { activeClock } from "./clock.js";
import { box, button, counted, fill, h, message, muted, prose } from "./dom.js";
import { every, shortcuts } from "./events.js";
import { outbox } from "./outbox.js";
import { titled } from "./verdict-form.js";
import { viewer } from "./viewer.js";

const LOW = 4;

/** @param {HTMLElement} root @param {{ criteria: [string, string][], scale: number, guidelines: string }} settings */
export function start(root, { criteria, scale, guidelines }) {
  const clock = activeClock(root);
  const mail = outbox(root, { onReceipt: () => cards.length < LOW && refill() });
  const [tally, reading, documents] = [h("b"), box("reading"), box("viewer documents")];
  const code = viewer(root);
  const steps = Array.from({ length: scale }, (_, index) => index + 1);
  /** @type {Api.ReviewCard[]} */
  const scored = [];
  /** @type {Api.ReviewCard[]} */
  let cards = [];
  /** @type {Map<string, number>} */
  let scores = new Map();
  let left = 0;
  const undo = button("Undo", goBack, { key: "Z", className: "quiet" });
  fill(
    root,
    box("side", box("line", tally, mail.status), mail.refusals, reading, box("tools", undo)),
    box("side", documents, code.element),
  ).classList.add("empty");

  const current = () => criteria.find(([name]) => !scores.has(name))?.[0];

  async function refill() {
    const reply = await call("reviews").catch(
      /** @returns {undefined} */ (error) =>
        void (cards.length || fill(reading, message("No reviews can be fetched", error.message))),
    );
    if (!reply) return;
    const [shown] = cards;
    const taken = new Set([shown, ...scored, ...mail.waiting()].map((card) => card?.ticket));
    cards = [shown, ...reply.cards.filter((card) => !taken.has(card.ticket))].filter(Boolean);
    left = reply.left;
    if (!shown) present();
  }

  /** @param {string} name @param {number} score */
  function choose(name, score) {
    scores.set(name, score);
    if (current()) return draw();
    mail.add({ ticket: cards[0].ticket, scores: Object.fromEntries(scores), seconds: clock.lap() }, cards[0].review);
    scored.push(cards.shift());
    left -= 1;
    present();
  }

  function goBack() {
    if (scores.size) return (scores.delete([...scores.keys()].at(-1)), draw());
    if (!scored.length) return;
    cards.unshift(scored.pop());
    left += 1;
    present();
  }

  function present() {
    const [card] = cards;
    scores = new Map();
    clock.lap();
    root.classList.toggle("empty", !card);
    fill(tally, card && `Up to ${counted(Math.max(left, 1), "review")} left`);
    if (!card) return fill(reading, message("No reviews to score right now", h("p", {}, "Thank you.")));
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
      muted(`Press a digit for each: 1 is worst, and ${scale} is best. The last one saves.`),
      criteria.map(row),
      guidelines && box("notice prose", prose(guidelines)),
    );
  }

  shortcuts(root, () => ({
    z: goBack,
    ...(cards[0]?.case && code.keys),
    ...(cards.length && Object.fromEntries(steps.map((score) => [score, () => choose(current(), score)]))),
  }));
  every(root, 5000, () => cards.length || document.hidden || refill());
  mail.flush().then(refill);
}
