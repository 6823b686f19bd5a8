// The places at which a case repeats one message. One answer goes to all that are ticked.
import { box, button, fill, h, muted, where } from "../common/dom.js";

/** @param {{ onLook(): void, onTick(): void }} options */
export function repeats({ onLook, onTick }) {
  /** @type {HeldCard[]} */
  let cards = [];
  /** @type {HTMLInputElement[]} */
  let ticks = [];
  let at = 0;
  /** @type {boolean[]} */
  let tickedAtFirst = [];
  const heading = h("b", { role: "status" });
  const list = h("div", { className: "places", role: "group", "aria-label": "Places" });
  /** @type {Record<string, [string, Action]>} */
  const actions = {
    n: ["Next", () => look((at + 1) % cards.length)],
    b: ["Back", () => look((at + cards.length - 1) % cards.length)],
    x: ["Tick or untick", () => tick((index) => ticks[index].checked !== (index === at))],
    a: ["Only this, or all", () => tick(ticked().length > 1 ? (index) => index === at : () => true)],
  };
  const tools = Object.entries(actions).map(([key, [label, action]]) =>
    button(label, action, { key: key.toUpperCase(), className: "quiet" }),
  );
  const element = box("repeats", heading, list, box("tools", tools));

  const ticked = () => cards.filter((_, index) => ticks[index].checked);

  function count() {
    const number = ticked().length;
    const which = number === cards.length ? (number === 2 ? "both" : `all ${number}`) : `${number} of ${cards.length}`;
    const rest = number === cards.length ? "Untick any that differ." : "The others come next.";
    fill(heading, number ? `Your answer goes to ${which} places. ${rest}` : "Tick a place to answer for.");
  }

  /** @param {(index: number) => boolean} isTicked */
  function tick(isTicked) {
    ticks.forEach((box, index) => (box.checked = isTicked(index)));
    count();
    onTick();
  }

  /** @param {number} index */
  function mark(index) {
    list.children[at]?.removeAttribute("aria-current");
    list.children[(at = index)].setAttribute("aria-current", "true");
  }

  /** @param {number} index */
  function look(index) {
    mark(index);
    list.children[at].scrollIntoView({ block: "nearest" });
    onLook();
  }

  /** @param {HeldCard[]} together @param {string[]} [unticked] */
  function show(together, unticked = []) {
    cards = together;
    ticks = cards.map((card) =>
      h("input", {
        type: "checkbox",
        checked: !unticked.includes(card.ticket),
        "aria-label": `Answer for ${where(card.place)}`,
        onchange: () => (count(), onTick()),
      }),
    );
    tickedAtFirst = ticks.map((box) => box.checked);
    element.hidden = cards.length < 2;
    at = 0;
    if (element.hidden) return fill(list);
    /** @param {HeldCard} card @param {number} index */
    const row = (card, index) =>
      box(
        "line",
        ticks[index],
        button(where(card.place), () => look(index), { className: "place" }),
        card.origin && muted("changed"),
      );
    fill(list, cards.map(row)).scrollTop = 0;
    mark(0);
    count();
  }

  /** @type {Keys} */
  const keys = Object.fromEntries(Object.entries(actions).map(([key, [, action]]) => [key, action]));
  return {
    element,
    show,
    ticked,
    isBegun: () => ticks.some((box, index) => box.checked !== tickedAtFirst[index]),
    takeBack: () => tick((index) => tickedAtFirst[index]),
    unticked: () => cards.filter((_, index) => !ticks[index].checked).map((card) => card.ticket),
    inView: () => cards[at],
    keys: () => (cards.length > 1 ? keys : {}),
  };
}
