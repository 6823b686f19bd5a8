// Two raters who disagree read each other's evidence and record an outcome.
import { viewer } from "./code/viewer.js";
import { call } from "./common/api.js";
import { claimPanel } from "./common/claim.js";
import { activeClock } from "./common/clock.js";
import { box, button, counted, fill, h, inline, message, muted, pageLink, where } from "./common/dom.js";
import { shortcuts } from "./common/events.js";
import { outbox } from "./common/outbox.js";
import { verdictForm } from "./common/verdict-form.js";

/** @param {string} verdict */
const spoken = (verdict) => verdict.replaceAll("_", " ");
/** @param {string[]} names */
const listed = (names) => new Intl.ListFormat("en").format(names);

/** @param {Api.Disagreement} tie */
function prospect({ others, departed }) {
  if (others.length) return `Waiting for ${listed(others)}.`;
  return `${listed(departed)} can no longer answer. Your lead can invite another rater, or close it as unresolved.`;
}

/** @param {Api.Disagreement} tie */
function advice(tie) {
  if (!tie.others.length && !tie.departed.length)
    return "You rated this claim's wordings differently. Record the verdict that stands, with your reason as evidence.";
  const rule =
    "Record the outcome, with your reason as evidence. It counts once two of you record the same one, and is final if you then leave this page.";
  return tie.others.length ? rule : `${rule} ${prospect(tie)}`;
}

/** @param {HTMLElement} root */
export function start(root) {
  const clock = activeClock(root);
  const mail = outbox(root, { onReceipt: () => answered.length && !waiting.length && load() });
  const form = verdictForm({ onDone: answer, onCitedChange: () => code.remark() });
  const code = viewer(root, { evidence: form.cited, onCite: form.cite });
  const tally = h("b");
  const [reading, tools] = [box("reading"), box("tools")];
  /** @type {Api.Disagreement[]} */
  let waiting = [];
  /** @type {Api.Disagreement[] | null} Still open, but not waiting for this rater. Unknown just after an answer. */
  let aside = [];
  /** @type {Api.Disagreement[]} As each was before its answer, for undoing. */
  const answered = [];
  /** @type {Map<string, string>} */
  const latestIds = new Map();
  let loads = 0;
  /** @type {Action | null} */
  let begin = null;
  root.classList.add("empty");
  fill(root, box("side", box("line", tally, mail.status), mail.refusals, reading, form.element, tools), code.element);
  /** @param {Error} error */
  function showProblem(error) {
    if (!waiting.length)
      fill(reading, message("That did not work", h("p", {}, error.message), button("Try again", load)));
  }

  /** @param {Judgment} judgment */
  function answer(judgment) {
    const tie = waiting[0];
    const id = mail.add(
      { ...judgment, ticket: tie.card.ticket, seconds: clock.lap(), replaces: tie.replaces },
      tie.card.claim,
    );
    latestIds.set(tie.card.ticket, id);
    answered.push(waiting.shift());
    aside = null;
    draw();
  }

  // Puts back the outcome that the last one replaced, if there was one.
  function undo() {
    if (form.isBegun()) return form.takeBack();
    const tie = answered.at(-1);
    const { ticket, claim } = tie.card;
    /** @type {Judgment} */
    const earlier = tie.proposal ? { ...tie.proposal, evidence: tie.proposal.evidence ?? "" } : { action: "undo" };
    const id = mail.add({ ...earlier, ticket, replaces: latestIds.get(ticket) }, claim);
    latestIds.set(ticket, id);
    answered.pop();
    waiting = [{ ...tie, replaces: id }, ...waiting.filter((other) => other.card.ticket !== ticket)];
    draw();
  }

  async function load() {
    const turn = ++loads;
    await mail.flush();
    // The server would deal again whatever it has not yet been told.
    if (mail.waiting().length && answered.length) return;
    const reply = await call("disagreements").catch(showProblem);
    if (!reply || turn !== loads || waiting.length) return;
    waiting = reply.disagreements.filter((tie) => tie.is_my_turn);
    aside = reply.disagreements.filter((tie) => !tie.is_my_turn);
    draw();
  }

  /** @param {Api.Opinion} opinion */
  function opinion({ rater, is_proposal, verdict, evidence, wording }) {
    const heading = h("b", {}, `${rater} ${is_proposal ? "proposed" : "rated it"} ${spoken(verdict)}`);
    const seen = wording && h("p", { className: "muted" }, "In the words: ", inline(wording));
    return box("opinion", heading, seen, h("p", {}, evidence || muted("No evidence given.")));
  }

  /** @param {Api.Disagreement} tie */
  function row(tie) {
    const mine = tie.proposal && `You proposed ${spoken(tie.proposal.verdict)}.`;
    const label = [
      h("span", { className: "one-line" }, inline(tie.card.claim)),
      muted([tie.card.place && `${where(tie.card.place)} ·`, mine, prospect(tie)].filter(Boolean).join(" ")),
    ];
    return button(label, () => ((waiting = [tie]), draw()));
  }

  /** @returns {unknown} */
  function draw() {
    const [tie] = waiting;
    root.classList.toggle("empty", !tie);
    fill(tally, tie && `${counted(waiting.length, "disagreement")} left`);
    form.show(tie?.card);
    fill(
      tools,
      answered.length && button("Undo", undo, { key: "Z", className: "quiet" }),
      tie &&
        !tie.is_my_turn &&
        button("Back to the list", () => ((waiting = []), draw(), load()), { className: "quiet" }),
    );
    if (!tie && !aside)
      return fill(reading, message("That was the last one", muted("What is still open will show once it is saved.")));
    if (!tie)
      return fill(
        reading,
        aside.length
          ? message(
              `${counted(aside.length, "disagreement")} still open`,
              h("p", {}, "Open one to read the evidence, or to change your outcome."),
              box("list", aside.map(row)),
              button("Check again", load),
            )
          : message(
              "Nothing to resolve",
              h("p", {}, "No disagreement is waiting for you."),
              pageLink("rate", "Go to Rate"),
            ),
      );
    fill(reading, claimPanel(tie.card, code), tie.opinions.map(opinion), muted(advice(tie)));
    code.show(tie.card.case, tie.card.place);
    clock.lap();
  }

  function offer() {
    begin = () => {
      begin = null;
      load();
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

  shortcuts(root, () => ({
    ...(waiting.length ? { ...code.keys, ...form.keys() } : { enter: begin }),
    z: (answered.length || form.isBegun()) && undo,
  }));
  mail.flush().then(offer);
}
