// A case's title, context and contract, and its list of files.
import { box, button, dialog, fill, h, inline, muted, prose } from "../common/dom.js";

const DOCUMENTS = /** @type {const} */ ([
  ["context", "Context"],
  ["contract", "Contract"],
  ["policy", "Review policy"],
  ["prior_comments", "Earlier comments"],
]);

/** @param {HTMLElement} root @param {(path: string) => void} openFile */
export function caseHeader(root, openFile) {
  const about = box("about");
  const files = h("nav", { className: "files", "aria-label": "Changed files" });
  /** @type {Partial<Api.CaseOverview> | null} */
  let shown = null;

  function showDocuments() {
    const present = DOCUMENTS.filter(([name]) => shown?.[name]);
    const sections = present.map(([name, title]) => [h("h3", {}, title), box("prose", prose(shown[name]))]);
    if (sections.length) dialog(root, shown.title, sections);
  }

  /** @param {Api.ChangedFile} file */
  function tab(file) {
    const changes = file.binary ? "binary" : `+${file.added} −${file.removed}`;
    const detail = file.status === "modified" ? changes : `${file.status} ${changes}`;
    const label = [file.path.split("/").slice(-2).join("/"), muted(detail)];
    return button(label, () => openFile(file.path), { title: file.path, className: "tab" });
  }

  /** @param {Partial<Api.CaseOverview> | null} overview @param {string} [path] */
  function show(overview, path) {
    if (overview !== shown) {
      shown = overview;
      const hasDocuments = DOCUMENTS.some(([name]) => overview?.[name]);
      const more = hasDocuments && button("About this change", showDocuments, { key: "I", className: "quiet" });
      fill(
        about,
        box("line", h("h2", { className: "one-line" }, overview?.title ?? "\u00a0"), more),
        overview?.context && h("p", { className: "one-line muted" }, inline(overview.context.slice(0, 400))),
        overview?.contract &&
          h("p", { className: "contract" }, h("b", {}, "Contract: "), inline(overview.contract.slice(0, 800))),
      );
      fill(files, overview?.files.map(tab));
    }
    files.querySelector("[aria-current]")?.removeAttribute("aria-current");
    const current = files.querySelectorAll("button")[overview?.files.findIndex((file) => file.path === path)];
    current?.setAttribute("aria-current", "true");
    if (current && files.children.length > 3) files.scrollLeft = current.offsetLeft - files.offsetLeft - 120;
  }

  return { elements: [about, files], show, showDocuments };
}
