// Cases and listings from the server, remembered so that the next card's code is drawn with the card.
import { call } from "../common/api.js";
import { lineOf } from "./line-numbers.js";

const MOST_REMEMBERED = 120;
const remembered = new Map();

// Gives the value at once if it is here, and otherwise a promise of it.
/**
 * @template {"case" | "code"} Name
 * @param {Name} name
 * @param {Api.Calls[Name]["request"]} body
 * @returns {Api.Calls[Name]["reply"] | Promise<Api.Calls[Name]["reply"]>}
 */
function fetched(name, body) {
  const key = JSON.stringify([name, body]);
  const known = remembered.get(key);
  remembered.delete(key);
  const entry =
    known ??
    call(name, body).then(
      (value) => (remembered.set(key, value), value),
      (error) => (remembered.delete(key), Promise.reject(error)),
    );
  remembered.set(key, entry);
  if (remembered.size > MOST_REMEMBERED) remembered.delete(remembered.keys().next().value);
  return entry;
}

/** @type {<T>(value: T | Promise<T>, then: (value: T) => OpenedCode | Promise<OpenedCode>) => OpenedCode | Promise<OpenedCode>} */
export const whenHere = (value, then) => (value instanceof Promise ? value.then(then) : then(value));
/** @param {string} caseKey */
export const overviewOf = (caseKey) => fetched("case", { case: caseKey });
/** @param {string} caseKey @param {string} path @param {View} view */
export const listingOf = (caseKey, path, view, patient = false) =>
  fetched("code", { case: caseKey, path, view, patient });

/** @param {Place | null} place @param {string} path @param {Api.Row} row */
export function covers(place, path, row) {
  if (!place?.line || place.path !== path) return false;
  const line = lineOf(row, place.on_base);
  return line !== null && line >= place.line && line <= (place.end_line ?? place.line);
}

// The diff where it holds the cited line, and otherwise the whole file.
/** @param {string} caseKey @param {Place | null} place */
export function openingView(caseKey, place) {
  return whenHere(overviewOf(caseKey), (overview) => {
    const path = place?.path ?? overview.files[0]?.path ?? "";
    if (!overview.has_diff && !overview.has_repository)
      return { overview, path, view: "diff", listing: { rows: null } };
    return whenHere(listingOf(caseKey, path, "diff"), (diff) => {
      /** @type {OpenedCode} */
      const asDiff = { overview, path, view: "diff", listing: diff };
      const holdsLine = diff.rows?.some((row) => !place?.line || lineOf(row, place.on_base) === place.line);
      if (holdsLine || !path) return asDiff;
      const view = place?.on_base ? "base" : "head";
      return whenHere(listingOf(caseKey, path, view), (whole) =>
        whole.rows ? { ...asDiff, view, listing: whole } : { ...asDiff, isUnknown: !diff.rows },
      );
    });
  });
}

/** @param {Api.Card[]} cards */
export function fetchAhead(cards) {
  for (const card of cards) if (card.case) Promise.resolve(openingView(card.case, card.place)).catch(() => {});
}
