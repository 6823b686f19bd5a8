// Starts a screen inside a Streamlit component, once, however often Streamlit reruns.
import { session } from "./common/api.js";
import { h } from "./common/dom.js";

const styles = h("link", { rel: "stylesheet", href: "/assets/workbench.css" });
const styled = new Promise((resolve) => styles.addEventListener("load", resolve));
document.head.append(styles);

/** @param {{ screen: string, session: Session, settings: object }} data @param {HTMLElement} parentElement */
export async function mount(data, parentElement) {
  Object.assign(session, data.session);
  const [screen] = await Promise.all([import(`./${data.screen}.js`), styled]);
  if (parentElement.querySelector(".rb")) return;
  const root = h("div", { className: `rb ${data.screen}`, tabIndex: -1 });
  parentElement.append(root);
  // Left on the navigation link that led here, the focus would keep Enter from the screen.
  if (document.activeElement.closest("header")) root.focus({ preventScroll: true });
  screen.start(root, data.settings);
}
