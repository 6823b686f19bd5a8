// The code viewer alone.
import { viewer } from "./code/viewer.js";
import { fill } from "./common/dom.js";

/** @param {HTMLElement} root @param {{ case: string, place: Place | null }} settings */
export function start(root, settings) {
  const code = viewer(root);
  fill(root, code.element);
  code.show(settings.case, settings.place);
}
