// The matching screen: a few quick questions on one case, then one save.
import { call } from "./api.js";
import { box, button, counted, fill, h, message, muted, pageLink } from "./dom.js";
import { shortcuts } from "./events.js";
import { draft } from "./match-draft.js";
import { stepView } from "./match-steps.js";
import { outbox } from "./outbox.js";
import { viewer } from "./viewer.js";

/** @param {HTMLElement} root */
export function start(root) {
  const mail = outbox(root);
  const code = viewer(root);
  const [top, problem, reading, footer] = ["line", "refusals", "reading", "footer"].map((name) => box(name));
  problem.role = "alert";
  fill(root, box("side", top, mail.refusals, problem, reading, footer), code.element).classList.add("empty");
  /** @type {Keys} */
  let keys = {};
  let busy = false;

  /** @param {() => Promise<unknown>} action */
  async function attempt(action) {
    if (busy) return;
    busy = true;
    fill(problem);
    await action().catch((error) =>
      fill(
        problem,
        box(
          "notice trouble",
          error.message,
          button("Back to the list", () => attempt(lobby)),
        ),
      ),
    );
    busy = false;
  }

  /** @param {{ change: Api.SavedEdit, case: string }} [saved] */
  async function lobby(saved) {
    await mail.flush();
    const { ready, waiting, matched } = await call("matching/list");
    const next = () => attempt(open);
    const undo = () => attempt(async () => (await call("undo", saved.change), open(saved.case)));
    const explanation = ready
      ? "You confirm which wordings make the same claim, and which claims describe the known defects. Opening a case locks your ratings on it."
      : waiting
        ? `${counted(waiting, "case")} will be ready once you have rated their cards, unless another rater takes them.`
        : "Matching can make new cards, so look in on Rate before you go.";
    const again = Object.entries(matched).map(([key, title]) => button(title, () => attempt(() => open(key))));
    root.classList.add("empty");
    [top, footer].forEach((part) => fill(part));
    fill(
      reading,
      message(
        ready ? `${counted(ready, "case")} to match` : "Nothing to match right now",
        saved && box("line notice", h("span", { role: "status" }, "✓ Saved."), button("Undo", undo, { key: "Z" })),
        h("p", {}, explanation),
        !ready
          ? pageLink("rate", "Go to Rate")
          : button(saved ? "Next case" : "Start", next, { key: "Enter", className: "primary" }),
        again.length && h("details", {}, h("summary", {}, "Change a case that you matched"), box("list", again)),
      ),
    );
    keys = { enter: ready && next, z: saved && undo };
  }

  /** @param {string} [caseKey] @returns {Promise<void>} */
  async function open(caseKey) {
    // A rating that arrived after the references were seen would be marked, and an edit refused.
    await mail.flush();
    const { screen } = await call("matching/open", { case: caseKey });
    if (!screen) return lobby();
    root.classList.remove("empty");
    work(screen, draft(screen));
  }

  /** @param {Api.MatchingScreen} screen @param {Draft} grouping */
  function work(screen, grouping) {
    /** @type {string} */
    let shownStep;
    /** @param {Action} change */
    const apply = (change) => (change(), (context.ticked = []), draw());
    /** @type {StepContext} */
    const context = {
      screen,
      work: grouping,
      ticked: [],
      apply,
      act: (label, change) => button(label, () => apply(change)),
      showCode: (place) => code.show(screen.case, place),
      toggle(key) {
        context.ticked = context.ticked.includes(key)
          ? context.ticked.filter((other) => other !== key)
          : [...context.ticked, key];
        draw();
      },
      reject: (wordings) =>
        attempt(async () => {
          const change = await call("matching/reject", { case: screen.case, wordings });
          await open(screen.case);
          const undo = () => attempt(async () => (await call("undo", change), open(screen.case)));
          fill(problem, box("line notice", "The originals are back, and will be rated afresh.", button("Undo", undo)));
        }),
      save: () =>
        attempt(async () => {
          const change = await call("matching/save", {
            case: screen.case,
            version: screen.version,
            groups: grouping.groups(),
          });
          grouping.forget();
          await lobby({ change, case: screen.case });
        }),
    };

    function draw() {
      const view = stepView(context);
      /** @type {StepButton[]} */
      const buttons = [...view.buttons.filter(Boolean), ["Z", "Undo", grouping.undo]];
      /** @type {StepButton[]} */
      const actions = buttons.map(([key, label, change]) => [key, label, () => apply(change)]);
      const boxes = () => [...reading.querySelectorAll("input")];
      const [focused, scrolled] = [boxes().findIndex((input) => input === document.activeElement), reading.scrollTop];
      fill(top, h("h2", {}, view.title), muted(grouping.position()));
      fill(reading, h("p", { className: "muted" }, view.advice), view.body);
      /** @param {string} key @param {number} index */
      const style = (key, index) => (key === "Z" ? "quiet" : index ? "" : "primary");
      fill(
        footer,
        view.extra,
        box(
          "line",
          actions.map(([key, label, action], index) => button(label, action, { key, className: style(key, index) })),
        ),
      );
      keys = {
        ...code.keys,
        ...view.keys,
        ...Object.fromEntries(actions.map(([key, , action]) => [key.toLowerCase(), action])),
      };
      const step = JSON.stringify(grouping.step() ?? null);
      reading.scrollTop = step === shownStep ? scrolled : 0;
      if (step === shownStep) boxes()[focused]?.focus({ preventScroll: true });
      else context.showCode(view.place);
      shownStep = step;
    }
    draw();
  }

  shortcuts(root, () => (busy ? {} : keys));
  attempt(lobby);
}
