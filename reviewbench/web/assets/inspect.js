// The code viewer alone.
import { fill } from "./dom.js";
import { viewer } from "./viewer.js";

/** @param {HTMLElement} root @param {{ case: string, place: Place | null }} settings */
export function start(root, settings) {
  const code = viewer(root);
  fill(root, code.element);
  code.show(settings.case, settings.place);
}
