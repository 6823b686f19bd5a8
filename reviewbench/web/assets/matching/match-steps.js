// The questions that matching asks. Each gives its title, its body, its buttons and any other keys.
import { box, button, counted, h, inline, kbd, muted, prose, where } from "../common/dom.js";

const LIKELIEST = 9;
const FOLDED_CHARACTERS = 320;
const FOLDED_LINES = 5;
// Each tick redraws the step, which must not open a fix that the matcher has closed.
/** @type {WeakMap<Api.ShownFix, HTMLElement>} */
const fixPanels = new WeakMap();
/** @type {Record<string, string>} */
const NOTE_TITLES = { reproduce: "Reproduce", acceptable: "Counts as catching it", irrelevant: "Does not count" };

/** @param {StepContext} context */
export function stepView(context) {
  const step = context.work.step();
  const views = {
    restated: restatedStep,
    group: groupStep,
    pair: pairStep,
    reference: referenceStep,
    stands: standsStep,
    review: reviewStep,
  };
  return views[step?.kind ?? "review"](context, step);
}

/** @param {StepContext} context @param {string} key @param {...Child} extras */
function wording({ screen, showCode, isUnfolded, unfold }, key, ...extras) {
  const { claim, place } = screen.wordings[key];
  const cited = place && button(where(place), () => showCode(place), { className: "place" });
  const isLong = claim.length > FOLDED_CHARACTERS || claim.split("\n").length > FOLDED_LINES;
  const fold = isLong && button(isUnfolded ? "Show less" : "Show all", unfold, { key: "X", className: "quiet fold" });
  const text = box(isLong && !isUnfolded ? "prose folded" : "prose", prose(claim));
  return box("wording", text, box("line", cited, extras, fold));
}

/** @param {Api.ShownFix} fix */
function fixPanel(fix) {
  if (fixPanels.has(fix)) return fixPanels.get(fix);
  const { message, diff } = fix;
  /** @param {string} line */
  const kind = (line) =>
    /^(diff |index |@@|\+\+\+ |--- )/.test(line) ? "muted" : { "+": "added", "-": "removed" }[line[0]];
  const lines = diff
    .trimEnd()
    .split("\n")
    .map((line) => h("span", { className: kind(line) ?? "" }, `${line}\n`));
  const text = h(
    "div",
    { className: "fix-text", tabIndex: 0, role: "group", "aria-label": "The fix" },
    h("p", {}, message.trim()),
    diff && h("pre", {}, lines),
  );
  fixPanels.set(fix, h("details", { className: "fix", open: true }, h("summary", {}, "How it was fixed later"), text));
  return fixPanels.get(fix);
}

// Rows with tick boxes, the first nine on the digit keys.
/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => boolean} isTicked
 * @param {(item: T) => void} toggle
 * @param {(item: T) => Child} content
 */
function ticks(items, isTicked, toggle, content) {
  const rows = items.map((item, index) =>
    h(
      "label",
      { className: "tick" },
      box(
        "marker",
        h("input", { type: "checkbox", checked: isTicked(item), onchange: () => toggle(item) }),
        index < 9 && kbd(String(index + 1)),
      ),
      content(item),
    ),
  );
  return { rows, keys: Object.fromEntries(items.slice(0, 9).map((item, index) => [index + 1, () => toggle(item)])) };
}

/** @type {StepDrawer} */
function restatedStep(context, step) {
  const { screen, work, ticked, toggle } = context;
  /** @param {string} key */
  const content = (key) => {
    const shown = wording(context, key);
    shown.append(
      ...screen.wordings[key].originals.map((text) => box("anchor prose", muted("The original"), prose(text))),
    );
    return shown;
  };
  const { rows, keys } = ticks(step.wordings, (key) => ticked.includes(key), toggle, content);
  return {
    title: "Does each say what its original says?",
    advice: "A model restated these claims for rating. Tick any that it changed, and the original is rated instead.",
    place: screen.wordings[step.wordings[0]].place,
    body: rows,
    keys,
    buttons: [
      ticked.length
        ? ["N", `Put back ${counted(ticked.length, "original")}`, () => context.reject(ticked)]
        : ["Enter", "All faithful", work.accept],
    ],
  };
}

/** @type {StepDrawer} */
function groupStep(context, step) {
  const { screen, work, ticked, toggle } = context;
  const [first, ...others] = step.wordings;
  const { rows, keys } = ticks(
    others,
    (key) => ticked.includes(key),
    toggle,
    (key) => wording(context, key),
  );
  const elsewhere = work.groups().filter((group) => !group.wordings.includes(first));
  /** @param {Api.MatchedGroup} group */
  const option = ({ wordings: [key] }) => h("option", { value: key }, screen.wordings[key].claim.slice(0, 110));
  const target = h(
    "select",
    { "aria-label": "Another concern", onchange: () => (move.disabled = !target.value) },
    h("option", { value: "" }, "Or move to another concern…"),
    elsewhere.map(option),
  );
  const move = context.act("Move", () => work.moveTogether(ticked, target.value));
  move.disabled = true;
  return {
    title: "Do these all make the same claim?",
    advice: "The same code path, trigger and consequence as the first. Tick any that differ.",
    place: screen.wordings[first].place,
    body: [box("anchor", wording(context, first)), rows],
    keys,
    extra: ticked.length && elsewhere.length && box("line", target, move),
    buttons: ticked.length
      ? [
          ["N", ticked.length > 1 ? "One new concern" : "Make it a new concern", () => work.moveTogether(ticked)],
          ticked.length > 1 && ["S", "A new concern each", () => work.moveApart(ticked)],
        ]
      : [
          ["Enter", "Same claim", work.accept],
          ["S", "All different", () => work.moveApart(others)],
        ],
  };
}

/** @type {StepDrawer} */
function pairStep(context, { pair }) {
  return {
    title: "Are these two the same claim?",
    advice: "They were not grouped, but they look alike.",
    place: context.screen.wordings[pair[0]].place,
    body: pair.map((key) => box("anchor", wording(context, key))),
    buttons: [
      ["Enter", "Different", context.work.accept],
      ["M", "Same: merge them", () => context.work.join(pair)],
    ],
  };
}

/** @type {StepDrawer} */
function referenceStep(context, { id }) {
  const { screen, work } = context;
  const reference = screen.references.find((other) => other.id === id);
  /** @param {Api.MatchedGroup} group */
  const isSuggested = (group) => group.wordings.some((key) => reference.suggested.includes(key));
  const proposed = new Set(screen.groups.map((group) => group.wordings.join()));
  /** @param {Api.MatchedGroup} group */
  function likeness(group) {
    // A proposed concern's score owes something to each of its wordings, so a regrouped one cannot inherit it.
    const scores = proposed.has(group.wordings.join()) ? reference.likeness : reference.likeness_alone;
    return Number(isSuggested(group)) + Math.max(...group.wordings.map((key) => scores[key]));
  }
  const scores = new Map(work.groups().map((group) => [group, likeness(group)]));
  const groups = work.groups().toSorted((left, right) => scores.get(right) - scores.get(left));
  /** @param {Api.MatchedGroup} group */
  const isLinked = (group) => group.references.includes(id);
  /** @param {Api.MatchedGroup} group */
  const link = (group) => context.apply(() => work.toggleReference(group.wordings[0], id));
  /** @param {Api.MatchedGroup} group */
  const content = (group) => wording(context, group.wordings[0], isSuggested(group) && muted("Suggested by a model"));
  const { rows, keys } = ticks(groups, isLinked, link, content);
  const notes = Object.entries(screen.notes).map(([name, text]) =>
    h("p", {}, h("b", {}, `${NOTE_TITLES[name]}: `), name === "reproduce" ? h("code", {}, text) : inline(text)),
  );
  const linked = groups.filter(isLinked).length;
  return {
    title: "Which concerns describe this known defect?",
    advice: "Tick each that does, true or not. The likeliest come first.",
    place: reference.place ?? screen.wordings[groups[0]?.wordings[0]]?.place,
    body: [
      box("anchor prose", prose(reference.text), notes, reference.fix && fixPanel(reference.fix)),
      rows.slice(0, LIKELIEST),
      rows.length > LIKELIEST && [muted("Less likely"), rows.slice(LIKELIEST)],
    ],
    keys,
    // Enter through the earlier steps must not run on and declare a defect missed.
    buttons: [linked ? ["Enter", `Next, with ${linked} ticked`, work.accept] : ["N", "None of them", work.accept]],
  };
}

/** @type {StepDrawer} */
function standsStep(context, { wordings }) {
  /** @param {string} key */
  const verdict = (key) => context.screen.wordings[key].my_verdict.replaceAll("_", " ");
  return {
    title: "Which of your ratings stands?",
    advice: "These are now one concern, and you rated them differently. If both ratings are right, keep them apart.",
    place: context.screen.wordings[wordings[0]].place,
    body: wordings.map((key) => box("anchor", h("b", {}, `You rated it ${verdict(key)}`), wording(context, key))),
    buttons: [
      ...wordings.map(
        /** @returns {StepButton} */
        (key, index) => [String(index + 1), `It is ${verdict(key)}`, () => context.work.letStand(key)],
      ),
      [
        "S",
        "Regroup",
        () => context.work.reopen({ kind: "group", wordings: context.work.groupOf(wordings[0]).wordings }),
      ],
    ],
    hasNoDefault: true,
  };
}

/** @type {StepDrawer} */
function reviewStep(context) {
  const { screen, work, ticked, toggle } = context;
  /** @param {Api.MatchedGroup} group */
  const content = ({ wordings, references }) =>
    wording(
      context,
      wordings[0],
      references.length && muted(`✓ ${counted(references.length, "known defect")}`),
      wordings.length > 1 &&
        context.act(`${wordings.length} wordings: edit`, () => work.reopen({ kind: "group", wordings })),
    );
  const { rows, keys } = ticks(
    work.groups(),
    (group) => ticked.includes(group.wordings[0]),
    (group) => toggle(group.wordings[0]),
    content,
  );
  const recheck = () => screen.references.toReversed().forEach(({ id }) => work.reopen({ kind: "reference", id }));
  return {
    title: `This case has ${counted(rows.length, "concern")}`,
    advice: "If any still make the same claim, tick and merge them. Then save.",
    place: screen.wordings[work.groups()[0]?.wordings[0]]?.place,
    body: rows,
    keys,
    buttons: [
      ticked.length > 1
        ? ["M", `Merge these ${ticked.length}`, () => work.join(ticked)]
        : ["Enter", "Save this case", context.save],
      screen.references.length && ["D", "Known defects", recheck],
    ],
  };
}
