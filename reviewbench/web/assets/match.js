// The matching screen: a few quick questions on one case, then one save.
import { viewer } from "./code/viewer.js";
import { call, randomId } from "./common/api.js";
import { activeClock } from "./common/clock.js";
import { box, button, counted, dialog, fill, h, message, muted, pageLink } from "./common/dom.js";
import { every, listen, shortcuts } from "./common/events.js";
import { outbox } from "./common/outbox.js";
import { draft } from "./matching/match-draft.js";
import { matchedList } from "./matching/match-list.js";
import { stepView } from "./matching/match-steps.js";

const HOLD_MILLISECONDS = 20_000;
const RETRY_MILLISECONDS = 1000;
// Nobody reads a question in this time, so the same answer again is a slip of the finger.
const BOUNCE_MILLISECONDS = 400;
const REFUSED = 409;

/** @param {HTMLElement} root */
export function start(root) {
  const mail = outbox(root);
  const code = viewer(root);
  const clock = activeClock(root);
  const [top, notices, reading, footer] = ["line", "refusals", "reading", "footer"].map((name) => box(name));
  notices.role = "alert";
  fill(root, box("side", top, mail.refusals, notices, reading, footer), code.element).classList.add("empty");
  /** @type {Keys} */
  let keys = {};
  /** @type {string | null} */
  let openCase = null;
  let busy = false;
  let lastAnswer = { key: "", at: -Infinity };
  const isJustAnswered = () => performance.now() - lastAnswer.at < BOUNCE_MILLISECONDS;

  /** @param {...Child} children */
  const tell = (...children) => fill(notices, box("line notice", children));

  /** @param {() => Promise<unknown>} action */
  async function attempt(action) {
    if (busy) return;
    reading.inert = footer.inert = busy = true;
    fill(notices);
    await action().catch((error) =>
      fill(
        notices,
        box(
          "notice trouble",
          error.message,
          button("Back to the list", () => attempt(lobby)),
        ),
      ),
    );
    reading.inert = footer.inert = busy = false;
  }

  // For calls that are safe to repeat. Without a reply, nobody knows whether the server has acted.
  /** @template Reply @param {() => Promise<Reply>} send @returns {Promise<Reply>} */
  async function untilAnswered(send) {
    for (;;) {
      try {
        const reply = await send();
        fill(notices);
        return reply;
      } catch (error) {
        if (!root.isConnected || error.isDefinite) throw error;
        if (!notices.textContent) tell("◌ Waiting for the server to confirm. This will be sent until it does.");
        await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      }
    }
  }

  /** @param {{ done: string, undo(): Promise<unknown> }} [last] */
  async function lobby(last) {
    await mail.flush();
    const { ready, waiting, matched } = await untilAnswered(() => call("matching/list"));
    const next = () => attempt(open);
    const undo = () => attempt(last.undo);
    const explanation = ready
      ? "You confirm which wordings make the same claim, and which claims describe the known defects. Opening a case locks your ratings on it."
      : waiting
        ? `${counted(waiting, "case")} cannot be opened yet: another rater is matching, or you have cards there still to rate.`
        : "Matching can make new cards, so look in on Rate before you go.";
    openCase = null;
    root.classList.add("empty");
    [top, footer].forEach((part) => fill(part));
    fill(
      reading,
      message(
        ready ? `${counted(ready, "case")} to match` : "Nothing to match right now",
        last && box("line notice", h("span", { role: "status" }, last.done), button("Undo", undo, { key: "Z" })),
        h("p", {}, explanation),
        !ready
          ? pageLink("rate", "Go to Rate")
          : button(last ? "Next case" : "Start", next, { key: "Enter", className: "primary" }),
        matched && matchedList(matched, (key) => attempt(() => open(key))),
      ),
    );
    keys = { enter: ready && next, z: last && undo };
  }

  /** @param {string} [caseKey] @param {DraftState} [carried] @returns {Promise<void>} */
  async function open(caseKey, carried) {
    // A rating that arrived after the references were seen would be marked, and an edit refused.
    await mail.flush();
    const { screen } = await call("matching/open", { case: caseKey });
    if (!screen) return lobby();
    const grouping = work(screen, carried);
    if (grouping.isResumed && !carried) tell("These are your answers from earlier. They are not saved yet.");
    if (!grouping.leftOver) return;
    const resume = () => (fill(notices), work(screen, grouping.leftOver));
    const discard = () => (fill(notices), grouping.forget());
    tell(
      "You left an edit of this case unsaved.",
      box("line", button("Resume it", resume), button("Discard it", discard)),
    );
  }

  /** @param {Api.MatchingScreen} screen @param {Draft} grouping */
  async function save({ case: caseKey, version }, grouping) {
    const state = grouping.state();
    const sent = { id: randomId(), case: caseKey, version, groups: state.groups, standing: state.standing };
    /** @type {Api.SavedEdit} */
    let change;
    try {
      change = await untilAnswered(() => call("matching/save", sent));
    } catch (error) {
      if (error.status !== REFUSED) throw error;
      const { screen } = await call("matching/open", { case: caseKey });
      if (screen.version === version) throw error;
      work(screen, state);
      return tell(
        screen.is_matched
          ? "Not saved yet: someone else has matched this case. Save to replace their matching with yours, or cancel to keep theirs."
          : "Not saved yet: this case changed while you worked. Your answers are kept, and you are asked only about what is new.",
      );
    }
    grouping.forget();
    const undo = async () => (
      await untilAnswered(() => call("undo", change)),
      await open(caseKey, state),
      tell("The save is undone. These answers are not saved.")
    );
    await lobby({ done: "✓ Saved.", undo });
  }

  /** @param {string} caseKey @param {Draft} grouping */
  async function cancel(caseKey, grouping) {
    grouping.forget();
    await untilAnswered(() => call("matching/hold", { case: caseKey, keep: false }));
    await lobby({ done: "Cancelled. The case is as it was.", undo: () => open(caseKey, grouping.state()) });
  }

  /** @param {string} caseKey @param {Draft} grouping */
  function offerStepBack(caseKey, grouping) {
    const request = { case: caseKey };
    const undo = async () => (await untilAnswered(() => call("come-back", request)), open(caseKey, grouping.state()));
    async function stepBack() {
      asking.close();
      await untilAnswered(() => call("step-back", request));
      grouping.forget();
      await lobby({ done: "You have stepped back from that change.", undo });
    }
    const explanation =
      "Do this if you wrote the change. Someone else will match it, and your ratings on it stop counting. You can come back to it in History, under Rate.";
    const asking = dialog(
      root,
      "Step back from this change",
      h("p", {}, explanation),
      button("Step back", () => attempt(stepBack), { className: "primary" }),
    );
  }

  /** @param {Api.MatchingScreen} screen @param {DraftState} [carried] */
  function work(screen, carried) {
    const grouping = draft(screen, carried);
    /** @type {string} */
    let shownStep;
    /** @param {Action} change */
    const apply = (change) => (fill(notices), change(), (context.ticked = []), draw());
    /** @type {StepContext} */
    const context = {
      screen,
      work: grouping,
      ticked: [],
      isUnfolded: false,
      unfold: () => ((context.isUnfolded = !context.isUnfolded), draw()),
      apply,
      act: (label, change) => button(label, () => apply(change)),
      showCode: (place) => code.show(screen.case, place),
      toggle(key) {
        // Whoever ticks a row has read the question.
        lastAnswer.key = "";
        context.ticked = context.ticked.includes(key)
          ? context.ticked.filter((other) => other !== key)
          : [...context.ticked, key];
        draw();
      },
      reject: (wordings) =>
        attempt(async () => {
          const change = await call("matching/reject", { case: screen.case, wordings });
          const state = grouping.state();
          await open(screen.case, state);
          const undo = () =>
            attempt(async () => (await untilAnswered(() => call("undo", change)), open(screen.case, state)));
          tell("The originals are back, and will be rated afresh.", button("Undo", undo));
        }),
      save: () => attempt(() => save(screen, grouping)),
    };

    // Enter is left out, since it only accepts what was proposed and is meant to be quick.
    /** @param {string} key @param {Action} change */
    const answer = (key, change) => () => {
      if (key !== "Enter" && key === lastAnswer.key && isJustAnswered()) return;
      lastAnswer = { key, at: performance.now() };
      apply(change);
    };

    function draw() {
      const view = stepView(context);
      /** @type {StepButton[]} */
      const actions = view.buttons.filter(Boolean).map(([key, label, change]) => [key, label, answer(key, change)]);
      const undo = () => grouping.canUndo() && ((lastAnswer.key = "Z"), apply(grouping.undo));
      const boxes = () => [...reading.querySelectorAll("input")];
      const [focused, scrolled] = [boxes().findIndex((input) => input === document.activeElement), reading.scrollTop];
      fill(top, h("h2", {}, view.title), muted(grouping.position()));
      fill(reading, h("p", { className: "muted" }, view.advice), view.body);
      /** @param {StepButton} action @param {number} index */
      const answerButton = ([key, label, action], index) =>
        button(label, action, { key, className: index || view.hasNoDefault ? "" : "primary" });
      fill(
        footer,
        view.extra,
        box("line", actions.map(answerButton)),
        box(
          "tools",
          button("Undo", undo, { key: "Z", className: "quiet", disabled: !grouping.canUndo() }),
          button("Cancel", () => attempt(() => cancel(screen.case, grouping)), { className: "quiet" }),
          button("Step back from this change", () => offerStepBack(screen.case, grouping), { className: "quiet" }),
        ),
      );
      keys = {
        ...code.keys,
        ...view.keys,
        ...Object.fromEntries(actions.map(([key, , action]) => [key.toLowerCase(), action])),
        x: context.unfold,
        z: undo,
      };
      const step = JSON.stringify(grouping.step() ?? null);
      reading.scrollTop = step === shownStep ? scrolled : 0;
      if (step === shownStep) boxes()[focused]?.focus({ preventScroll: true });
      else context.showCode(view.place);
      shownStep = step;
    }
    openCase = screen.case;
    root.classList.remove("empty");
    draw();
    return grouping;
  }

  // The second half of a double click could tick a row of the next question.
  listen(root, "click", (event) => event.detail > 1 && isJustAnswered() && event.preventDefault(), root);
  every(root, HOLD_MILLISECONDS, () => {
    // A renewal that fails costs nothing: a save needs no hold.
    if (openCase && clock.isActive()) call("matching/hold", { case: openCase, keep: true }).catch(() => {});
  });
  shortcuts(root, () => (busy ? {} : keys));
  attempt(lobby);
}
