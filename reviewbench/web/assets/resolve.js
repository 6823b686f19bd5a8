// Two raters who disagree read each other's evidence and record an outcome.
import { call } from "./api.js";
import { claimPanel } from "./claim.js";
import { activeClock } from "./clock.js";
import { box, button, counted, fill, h, message, muted } from "./dom.js";
import { shortcuts } from "./events.js";
import { outbox } from "./outbox.js";
import { verdictForm } from "./verdict-form.js";
import { viewer } from "./viewer.js";

/** @param {HTMLElement} root */
export function start(root) {
  const clock = activeClock(root);
  const mail = outbox(root);
  const form = verdictForm({ onDone: answer, onCitedChange: () => code.remark() });
  const code = viewer(root, { evidence: form.cited, onCite: form.cite });
  const tally = h("b");
  const reading = box("reading");
  /** @type {Api.Disagreement[]} */
  let waiting = [];
  /** @type {Action | null} */
  let begin = null;
  root.classList.add("empty");
  fill(root, box("side", box("line", tally, mail.status), mail.refusals, reading, form.element), code.element);
  /** @param {Error} error */
  const showProblem = (error) => fill(reading, message("That did not work", h("p", {}, error.message)));

  /** @param {Judgment} judgment */
  function answer(judgment) {
    const { card, replaces } = waiting[0];
    mail.add({ ...judgment, ticket: card.ticket, seconds: clock.lap(), replaces }, card.claim);
    waiting.shift();
    draw();
  }

  /** @param {Api.Opinion} opinion */
  function opinion({ rater, is_proposal, verdict, evidence }) {
    const heading = h("b", {}, `${rater} ${is_proposal ? "proposed" : "rated it"} ${verdict}`);
    return box("opinion", heading, h("p", {}, evidence || muted("No evidence given.")));
  }

  function draw() {
    const { card, opinions } = waiting[0] ?? {};
    root.classList.toggle("empty", !card);
    fill(tally, card && `${counted(waiting.length, "disagreement")} left`);
    form.show(card);
    if (!card)
      return fill(
        reading,
        message("Nothing to resolve", h("p", {}, "An outcome counts once both raters have recorded it.")),
      );
    const advice = muted(
      "Record the outcome, with your reason as evidence. It counts once you both record the same one.",
    );
    fill(reading, claimPanel(card, code), opinions.map(opinion), advice);
    code.show(card.case, card.place);
    clock.lap();
  }

  function offer() {
    begin = () => {
      begin = null;
      call("disagreements").then((reply) => ((waiting = reply.disagreements), draw()), showProblem);
    };
    const explanation =
      "Where you and another rater disagree and nobody else can break the tie, you will see their verdict and evidence. Your first ratings of those claims will lock.";
    fill(
      reading,
      message(
        "Resolve disagreements",
        h("p", {}, explanation),
        button("Start", begin, { key: "Enter", className: "primary" }),
      ),
    );
  }

  shortcuts(root, () => (waiting.length ? { ...code.keys, ...form.keys() } : { enter: begin }));
  mail.flush().then(offer);
}
