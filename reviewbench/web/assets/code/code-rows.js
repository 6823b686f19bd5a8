// Draws only the rows in view, so that a listing's length costs nothing.
import { box, h } from "../common/dom.js";
import { listen } from "../common/events.js";

const ROW_HEIGHT = 20;
const SPARE_ROWS = 12;
/** @type {Record<string, string>} */
const KINDS = { "+": "added", "-": "removed", "@": "hunk", " ": "" };

/** @param {{ marksOf(row: Api.Row, index: number): string, onPick(index: number, extend: boolean): void }} options */
export function codeRows({ marksOf, onPick }) {
  const drawn = box("rows");
  const spacer = box("spacer", drawn);
  const element = h("div", { className: "listing", tabIndex: 0, role: "region", "aria-label": "Code" }, spacer);
  /** @type {Api.Row[]} */
  let rows = [];
  let height = innerHeight;
  let top = 0;
  /** @type {string | undefined} */
  let lastPicked;

  function draw() {
    const first = Math.max(0, Math.floor(top / ROW_HEIGHT) - SPARE_ROWS);
    drawn.style.marginTop = `${first * ROW_HEIGHT}px`;
    // The server has escaped each row's code, and the rest is numbers and fixed words.
    drawn.innerHTML = rows
      .slice(first, first + Math.ceil(height / ROW_HEIGHT) + 2 * SPARE_ROWS)
      .map((row, offset) => {
        const [kind, old, fresh, html] = row;
        const sign = kind === "@" ? "" : kind;
        return `<div class="row ${KINDS[kind]} ${marksOf(row, first + offset)}" data-index="${first + offset}"><span class="gutter"><i>${old ?? ""}</i><i>${fresh ?? ""}</i><b>${sign}</b></span><span class="source">${html}</span></div>`;
      })
      .join("");
  }

  /** @param {number} pixels */
  function scrollTo(pixels) {
    top = Math.max(0, Math.min(pixels, rows.length * ROW_HEIGHT - height));
    draw();
    element.scrollTop = top;
  }

  /** @param {MouseEvent & { target: any }} event */
  function pick(event) {
    const index = event.target.closest(".row")?.dataset.index;
    // A double click selects a word, and takes back what its first click picked. That may have been on a dialog.
    const picks = event.detail === 2 ? index === lastPicked : event.shiftKey || getSelection().isCollapsed;
    lastPicked = picks && event.detail === 1 ? index : undefined;
    if (index && picks) onPick(Number(index), event.shiftKey);
  }

  // Any other first click ends what an earlier pick could be the first half of.
  listen(element, "mousedown", (event) => event.detail === 1 && (lastPicked = undefined));
  element.addEventListener("click", pick);
  element.addEventListener("mousedown", (event) => event.shiftKey && event.preventDefault());
  element.addEventListener("scroll", () => {
    if (Math.abs(element.scrollTop - top) < 1) return;
    top = element.scrollTop;
    draw();
  });
  new ResizeObserver(() => {
    height = element.clientHeight || height;
    draw();
  }).observe(element);

  return {
    element,
    // Changes the marks without redrawing the code, which would lose a selection.
    remark() {
      for (const row of drawn.querySelectorAll("div")) {
        const index = Number(row.dataset.index);
        row.className = `row ${KINDS[rows[index][0]]} ${marksOf(rows[index], index)}`;
      }
    },
    /** @param {Api.Row[]} newRows @param {number | null} [index] */
    show(newRows, index = null) {
      rows = newRows;
      height = element.clientHeight || height;
      spacer.style.height = `${rows.length * ROW_HEIGHT}px`;
      if (index !== null) element.scrollLeft = 0;
      scrollTo(index === null ? top : index * ROW_HEIGHT - height / 3);
    },
    /** @param {number} index */
    reveal(index) {
      const inView = index * ROW_HEIGHT >= top && (index + 2) * ROW_HEIGHT <= top + height;
      scrollTo(inView ? top : index * ROW_HEIGHT - height / 2);
    },
  };
}

/** @type {Record<string, string>} */
const ENTITIES = { "&lt;": "<", "&gt;": ">", "&amp;": "&" };
/** @param {Api.Row} row */
export const textOf = (row) => row[3].replace(/<[^>]*>/g, "").replace(/&\w+;/g, (entity) => ENTITIES[entity]);
