// The matched cases, for opening one again.
import { call } from "../common/api.js";
import { box, button, counted, fill, h, muted } from "../common/dom.js";

/** @param {number} number @param {(caseKey: string) => void} open */
export function matchedList(number, open) {
  /** @type {Api.MatchedCase[]} */
  const cases = [];
  const list = box("list");
  const problem = h("p", { className: "needed", role: "alert" });
  const filter = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the cases", oninput: draw });
  const more = button("Show earlier cases", load, { hidden: true });

  function draw() {
    const words = filter.value.toLowerCase().split(" ");
    const found = cases.filter(({ title, claim }) =>
      words.every((word) => `${title} ${claim}`.toLowerCase().includes(word)),
    );
    /** @param {Api.MatchedCase} each */
    const row = (each) => button([h("b", {}, each.title), muted(each.claim)], () => open(each.case));
    fill(list, found.length ? found.map(row) : muted(`None of these ${cases.length} has those words.`));
  }

  async function load() {
    more.hidden = true;
    try {
      const page = await call("matching/matched", { offset: cases.length });
      cases.push(...page.cases);
      more.hidden = !page.more;
      fill(problem);
      draw();
    } catch (error) {
      fill(problem, error.message);
      more.hidden = false;
    }
  }

  const advice = muted("The latest come first. Opening one locks your ratings on it.");
  const summary = h("summary", {}, `Change a matched case (${counted(number, "case")})`);
  const element = h("details", { className: "matched" }, summary, box("list", advice, filter, list, problem, more));
  element.addEventListener("toggle", load, { once: true });
  return element;
}
