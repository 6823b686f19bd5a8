// The code beside a claim: the diff or a whole file, opened at the cited lines.
import { call } from "../common/api.js";
import { box, button, dialog, fill, h, message, muted, where } from "../common/dom.js";
import { caseHeader } from "./case-header.js";
import { codeRows, textOf } from "./code-rows.js";
import { covers, listingOf, openingView, whenHere } from "./code-source.js";
import { lineOpposite, nearestRow, rangesOf } from "./line-numbers.js";

/** @type {[View, string][]} */
const VIEWS = [
  ["diff", "Diff"],
  ["base", "File before"],
  ["head", "File after"],
];
/** @type {Record<View, View>} */
const NEXT_VIEW = { diff: "head", head: "base", base: "diff" };

/**
 * @param {HTMLElement} root
 * @param {{ evidence?(): Place[], onCite?(places: Place[], extend: boolean): void }} [options]
 */
export function viewer(root, { evidence = () => [], onCite } = {}) {
  /** @type {ViewerState} */
  let at = { rows: [] };
  let request = 0;
  const header = caseHeader(root, (path) => open({ path }));
  const rows = codeRows({ marksOf, onPick: (index, extend) => (moveTo(index, false), cite(extend)) });
  const note = box("code-note");
  const fileName = h("span", { className: "file-name one-line" });
  const tally = muted();
  const finder = h("input", { type: "search", placeholder: "Find in file  ( / )", "aria-label": "Find in file" });
  const tabs = VIEWS.map(([view, label]) => button(label, () => switchView(view), { className: "tab" }));
  const everywhere = button("All files", searchEverywhere, { title: "Search every file (Shift+Enter)" });
  const toolbar = box("toolbar", fileName, box("views", tabs), finder, tally, everywhere);
  const element = box("viewer", header.elements, toolbar, note, rows.element);
  finder.addEventListener("input", () => find(0));
  finder.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    event.shiftKey ? searchEverywhere() : find(1);
  });

  /** @param {Api.Row} row @param {number} index */
  function marksOf(row, index) {
    const picked = evidence().some((place) => covers(place, at.path, row));
    return [covers(at.cited, at.path, row) && "cited", picked && "evidence", index === at.cursor && "cursor"]
      .filter(Boolean)
      .join(" ");
  }

  // Draws at once where the code is already here. Meanwhile no other card's code is left in view.
  /** @param {OpenedCode | Promise<OpenedCode>} result @param {Place | null} target */
  function load(result, target) {
    const mine = ++request;
    /** @param {OpenedCode} opened */
    const draw = (opened) => mine === request && present(opened, target, mine);
    if (!(result instanceof Promise)) return draw(result);
    at.rows = [];
    rows.show([]);
    fill(note, muted("Loading…"));
    const retry = button("Try again", () => show(at.case, at.cited));
    result.then(draw, (error) => mine === request && fill(note, error.message, retry));
  }

  /** @param {OpenedCode} opened @param {Place | null} target @param {number} mine */
  function present({ overview, path, view, listing, isUnknown, near }, target, mine) {
    Object.assign(at, { overview, path, view, isUnknown, rows: listing.rows ?? [], cursor: null, anchor: null });
    const index = near ? nearestRow(at.rows, near) : at.rows.findIndex((row) => covers(target, path, row));
    at.start = Math.max(0, index);
    if ((near || target !== at.cited) && index >= 0) at.cursor = index;
    header.show(overview, path);
    toolbar.hidden = !overview.has_diff && !overview.has_repository;
    fill(fileName, path).title = path;
    fill(tally);
    tabs.forEach((tab, position) => tab.setAttribute("aria-pressed", String(VIEWS[position][0] === view)));
    fill(note, explanation(listing, target === at.cited && target?.line && index < 0));
    rows.show(at.rows, at.start);
    if (!listing.colours_to_come) return;
    /** @param {Api.Listing} coloured */
    const recolour = (coloured) => mine === request && rows.show((at.rows = coloured.rows));
    Promise.resolve(listingOf(at.case, path, view, true)).then(recolour, () => {});
  }

  /** @param {OpenedCode["listing"]} listing @param {unknown} lineIsMissing */
  function explanation(listing, lineIsMissing) {
    const href = at.cited?.path === at.path && at.cited.link;
    const link =
      href &&
      h(
        "a",
        { href, className: "button", target: "_blank", rel: "noreferrer" },
        "Open the file at the frozen commit ↗",
      );
    if (toolbar.hidden) {
      const advice = at.cited
        ? ["The claim cites ", h("code", {}, where(at.cited)), "."]
        : "The claim gives no location either.";
      return message("This study holds no code for this change", h("p", {}, advice), link);
    }
    if (at.isUnknown && at.overview.has_repository) {
      const name = at.path.split("/").at(-1);
      const search = button(`Search for ${name}`, () => ((finder.value = name), searchEverywhere()));
      return [
        "No file to show. The path fits several files, or none, or one that is binary or kept from raters.",
        search,
      ];
    }
    if (!listing.rows)
      return [
        at.view === "diff"
          ? "This file is not part of the change."
          : "The study does not hold this version of the file.",
        link,
      ];
    if (!listing.rows.length) return "No text to show: the file is binary, empty or only renamed.";
    if (lineIsMissing) return [`The cited line, ${at.cited.line}, is not in this view.`, link];
    const isUnchanged = at.overview.files.length && !at.overview.files.some((file) => file.path === at.path);
    return isUnchanged && at.view === "head" && "The change does not touch this file.";
  }

  /** @param {string | null} caseKey @param {Place | null} place */
  function show(caseKey, place) {
    if (caseKey !== at.case) header.show(null);
    at = { case: caseKey, cited: place, rows: [] };
    /** @type {OpenedCode} */
    const nothing = { overview: { title: "Practice", files: [] }, path: "", view: "diff", listing: {} };
    load(caseKey ? openingView(caseKey, place) : nothing, place);
  }

  /** @param {Place} place */
  const open = (place) =>
    load(openingView(at.case, place), place.path === at.cited?.path && !place.line ? at.cited : place);

  /** @param {View} view */
  function switchView(view) {
    if (!at.overview || toolbar.hidden) return;
    const { overview, path } = at;
    // A hunk's heading stands for its first line.
    const [, old, fresh] = at.rows.slice(at.cursor ?? at.start).find(([kind]) => kind !== "@") ?? [];
    const onBase = view === "diff" ? !fresh : view === "base";
    /** @param {Api.Listing} diff @returns {Place} */
    const near = (diff) => {
      const opposite = (old || fresh) && lineOpposite(diff.rows ?? [], old ?? fresh, !onBase);
      return { path, line: (onBase ? old : fresh) ?? opposite, on_base: onBase };
    };
    const opened = whenHere(listingOf(at.case, path, "diff"), (diff) =>
      whenHere(listingOf(at.case, path, view), (listing) => ({ overview, path, view, listing, near: near(diff) })),
    );
    load(opened, null);
  }

  /** @param {number} index */
  function moveTo(index, reveal = true) {
    at.cursor = Math.max(0, Math.min(index, at.rows.length - 1));
    reveal ? rows.reveal(at.cursor) : rows.remark();
  }

  function cite(extend = false) {
    const index = at.cursor ?? at.start;
    const isRange = extend && at.anchor !== null;
    if (!isRange) at.anchor = index;
    const places = rangesOf(at.rows.slice(Math.min(at.anchor, index), Math.max(at.anchor, index) + 1), at.path);
    if (places.length) onCite?.(places, isRange);
  }

  /** @param {number} step */
  function find(step) {
    const wanted = finder.value.toLowerCase();
    at.rows.texts ??= at.rows.map((row) => textOf(row).toLowerCase());
    const hits = wanted ? at.rows.texts.flatMap((text, index) => (text.includes(wanted) ? [index] : [])) : [];
    const next = Math.max(
      0,
      hits.findIndex((index) => index >= (at.cursor ?? 0) + step),
    );
    fill(tally, wanted && (hits.length ? `${next + 1} of ${hits.length}` : "none"));
    if (hits.length) moveTo(hits[next]);
  }

  async function searchEverywhere() {
    if (!finder.value.trim()) return finder.focus();
    // Otherwise closing the results would return the keys to the search box.
    finder.blur();
    const onBase = at.view === "base";
    const results = box("list", muted("Searching…"));
    const scope = at.overview?.has_repository ? "the repository" : "the changed files";
    const shown = dialog(root, `“${finder.value}” in ${scope}, ${onBase ? "before" : "after"} the change`, results);
    /** @param {Api.Hit} hit */
    const entry = (hit) =>
      button([h("b", {}, where(hit)), hit.text && h("code", {}, hit.text)], () => {
        shown.close();
        const mayBeCited = `/${hit.path}`.endsWith(`/${at.cited?.path}`);
        open({ path: hit.path, line: hit.line ?? (mayBeCited ? at.cited.line : null), on_base: onBase });
      });
    try {
      const { hits, more } = await call("search", {
        case: at.case,
        text: finder.value,
        revision: onBase ? "base" : "head",
      });
      fill(
        results,
        hits.map(entry),
        muted(more ? "There are more. Narrow the search." : !hits.length && "Nothing found."),
      );
      results.querySelector("button")?.focus();
    } catch (error) {
      fill(results, h("p", { role: "alert" }, h("b", {}, "The search failed. "), error.message));
    }
  }

  /** @param {number} by */
  const step = (by) => () => moveTo(at.cursor === null ? at.start : at.cursor + by);
  /** @param {number} by */
  const stepFile = (by) => () => {
    const files = at.overview?.files ?? [];
    const file = files.at((files.findIndex((other) => other.path === at.path) + by) % files.length);
    if (file) open({ path: file.path });
  };
  const keys = {
    j: step(1),
    k: step(-1),
    c: () => cite(),
    "]": stepFile(1),
    "[": stepFile(-1),
    "/": () => finder.select(),
    w: () => switchView(NEXT_VIEW[at.view]),
    l: () => show(at.case, at.cited),
    i: header.showDocuments,
  };
  return { element, keys, show, remark: rows.remark };
}
