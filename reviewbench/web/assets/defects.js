// A lead reads a fix beside the change that it is traced to, and accepts or rejects the defect.
import { codeRows } from "./code/code-rows.js";
import { call, stored } from "./common/api.js";
import { box, button, counted, fill, h, kbd, message, muted } from "./common/dom.js";
import { shortcuts } from "./common/events.js";

// Nobody has read a candidate this soon, so a key that comes then is the second half of a double press.
const TOO_SOON_MS = 400;
const COST = "Accepting makes the earlier change a case, which you can no longer rate blind.";
/** @type {Api.Severity[]} */
const SEVERITIES = ["critical", "high", "medium", "low"];
/** @type {Record<Api.Confidence, string>} */
const REASONS = {
  stated: "The fix's message names this change.",
  likely: "This change wrote most of the lines that were fixed.",
  possible: "This change wrote some of the lines, which is often a coincidence.",
};

/** @param {string} word */
const capitalised = (word) => word[0].toUpperCase() + word.slice(1);

/** @param {string} label */
function diffPane(label) {
  let marked = new Set();
  const about = box("about");
  const code = codeRows({ marksOf: (_, index) => (marked.has(index) ? "cited" : ""), onPick() {} });
  return {
    element: h("section", { className: "viewer", "aria-label": label }, about, code.element),
    /** @param {Child} heading @param {Api.ShownDiff} [diff] @param {number} [row] */
    show(heading, diff, row = 0) {
      marked = new Set(diff?.marked);
      fill(about, heading);
      code.show(diff?.rows ?? [], row);
    },
  };
}

/** @param {HTMLElement} root */
export function start(root) {
  const [top, notices, choices] = [box("line"), box("refusals"), box("line")];
  const [earlier, later] = [diffPane("The earlier change"), diffPane("The fix")];
  const sentence = h("textarea", { rows: 2, oninput: keepDraft, onkeydown: leaveOnEnter });
  const label = h(
    "label",
    {},
    h("span", { className: "line" }, h("span", {}, kbd("E"), "The defect, in a sentence for matchers"), muted(COST)),
    sentence,
  );
  const work = box("weighing", earlier.element, later.element, box("verdict-form", label, choices));
  const ending = box("ending");
  /** @type {Api.CandidateScreen} */
  let screen;
  /** @type {Api.Severity | null} */
  let severity = null;
  let showsWhole = false;
  let isBusy = false;
  let shownAt = 0;
  work.hidden = true;
  fill(root, top, notices, work, ending);

  /** @returns {number[]} */
  const skipped = () => stored.get("defects/skipped") ?? [];
  const draftName = () => `defects/draft/${screen.candidate.fix}`;

  function keepDraft() {
    stored.set(draftName(), { text: sentence.value, severity });
  }

  /** @param {KeyboardEvent} event */
  function leaveOnEnter(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    root.focus();
  }

  /** Does one thing at a time, then shows what waits. @param {Action} action @param {number} [first] */
  async function perform(action, first) {
    if (isBusy || performance.now() - shownAt < TOO_SOON_MS) return;
    isBusy = true;
    root.setAttribute("aria-busy", "true");
    let trouble = "";
    try {
      await action();
    } catch (error) {
      trouble = `Nothing was changed. ${error.message}`;
      first = screen?.candidate?.id;
    }
    try {
      screen = await call("defects/next", { skipped: skipped(), first });
      draw();
    } catch (error) {
      trouble ||= `${error.message} Reload the page to go on.`;
    }
    const notes = (screen?.candidate?.notes ?? []).map((note) => box("notice", note));
    fill(notices, trouble && h("div", { className: "notice trouble", role: "alert" }, trouble), notes);
    [isBusy, shownAt] = [false, performance.now()];
    root.setAttribute("aria-busy", "false");
  }

  /** @param {Api.Ruling} ruling */
  const rule = (ruling) =>
    perform(() => call("defects/rule", { id: screen.candidate.id, ruling, text: sentence.value, severity }));
  const undo = () => screen?.last && perform(() => call("defects/undo", { id: screen.last.id }), screen.last.id);

  function skip() {
    const { id } = screen.candidate;
    perform(() => stored.set("defects/skipped", [...skipped().filter((other) => other !== id), id]));
  }

  /** @param {Api.Severity} chosen */
  function grade(chosen) {
    if (isBusy) return;
    severity = severity === chosen ? null : chosen;
    keepDraft();
    drawChoices();
  }

  function toggleWhole() {
    showsWhole = !showsWhole;
    drawEarlier();
  }

  function drawEarlier() {
    const { earlier: change, title, introduced, confidence } = screen.candidate;
    const size = change ? ` · ${counted(change.lines, "line")} in ${counted(change.files, "file")}` : "";
    const toggle = button(showsWhole ? "Blamed lines" : "Whole change", toggleWhole, { key: "W", className: "quiet" });
    const heading = [
      box("line", h("h2", {}, "The earlier change ", muted(introduced.slice(0, 10), size)), change?.excerpt && toggle),
      h("b", { className: "one-line", title: title ?? "" }, title),
      box("tags", h("span", { className: "tag" }, capitalised(confidence)), muted(REASONS[confidence])),
      change && muted(change.excerpt ? "▶ marks the lines that the fix changed, or added to." : "No line is blamed."),
    ];
    if (change?.excerpt && !showsWhole) earlier.show(heading, change.excerpt);
    else earlier.show(heading, change?.whole, change?.whole.marked[0]);
  }

  function drawChoices() {
    const grades = SEVERITIES.map((each, index) =>
      button(capitalised(each), () => grade(each), { key: `${index + 1}`, "aria-pressed": each === severity }),
    );
    fill(
      choices,
      h("div", { className: "options", role: "group", "aria-label": "Severity" }, muted("Severity"), grades),
      box(
        "options verdict",
        button("Accept", () => rule("accepted"), { key: "A", className: "supported" }),
        button("Reject", () => rule("rejected"), { key: "R", className: "unsupported" }),
        button("Skip", skip, { key: "S", disabled: screen.waiting < 2 }),
      ),
    );
  }

  function drawEnding() {
    if (screen.accepted + screen.rejected) {
      const next = screen.accepted && "Each accepted defect is now a case's reference. Progress shows the next step.";
      return fill(ending, message("Every candidate is decided", next && h("p", {}, next)));
    }
    const about =
      "Past fixes show which changes had bugs, so reviewers can be tested on them. To find candidates, run:";
    const command = h("pre", {}, "reviewbench mine STUDY --repo DIR");
    fill(ending, message("No defects to confirm yet", h("p", {}, about), command));
  }

  function draw() {
    const { candidate, waiting, accepted, rejected, last } = screen;
    const tally =
      waiting + accepted + rejected > 0 && `${waiting} waiting · ${accepted} accepted · ${rejected} rejected`;
    const undone = last && `Undo ${last.decision === "accepted" ? "accepting" : "rejecting"} ${last.fix.slice(0, 10)}`;
    fill(
      top,
      box("line", candidate && h("h2", {}, "Did the earlier change introduce the defect?"), muted(tally)),
      last && button(undone, undo, { key: "U", className: "quiet" }),
    );
    work.hidden = !candidate;
    ending.hidden = Boolean(candidate);
    if (!candidate) return drawEnding();
    const draft = stored.get(draftName()) ?? candidate;
    [sentence.value, severity, showsWhole] = [draft.text, draft.severity, false];
    const [subject, ...story] = candidate.message.split("\n");
    const heading = [
      h("h2", {}, "The fix ", muted(candidate.fix.slice(0, 10))),
      h("div", { className: "story", tabIndex: 0 }, h("b", {}, subject), h("p", {}, story.join("\n").trim())),
    ];
    drawChoices();
    later.show(heading, candidate.diff);
    drawEarlier();
  }

  shortcuts(root, () => {
    if (!screen?.candidate) return { u: undo };
    return {
      ...Object.fromEntries(SEVERITIES.map((each, index) => [index + 1, () => grade(each)])),
      a: () => rule("accepted"),
      r: () => rule("rejected"),
      s: skip,
      u: undo,
      w: toggleWhole,
      e: () => (sentence.focus(), sentence.select()),
    };
  });
  shownAt = -TOO_SOON_MS;
  perform(() => {});
}
