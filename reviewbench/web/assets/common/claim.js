// A claim as every screen shows it.
import { box, button, h, prose, where } from "./dom.js";

/** @param {Api.Card} card @param {Viewer} code @param {...Child} tags */
export function claimPanel(card, code, ...tags) {
  const place = button(where(card.place), () => code.show(card.case, card.place), {
    className: "place",
    disabled: !card.place,
    title: "Show the cited lines (L)",
  });
  return [box("tags", tags, place), h("div", { className: "claim prose", "data-testid": "claim" }, prose(card.claim))];
}

/** @param {string} text */
export const tag = (text) => h("span", { className: "tag" }, text);
