// Active time on a card. Time in a hidden tab is left out, and so is a pause too long to be reading.
import { listen } from "./events.js";

const IDLE_MILLISECONDS = 60_000;

/** @param {HTMLElement} root */
export function activeClock(root) {
  let total = 0;
  let last = performance.now();
  let visible = !document.hidden;
  const tick = () => {
    const now = performance.now();
    if (visible) total += Math.min(now - last, IDLE_MILLISECONDS);
    [last, visible] = [now, !document.hidden];
  };
  for (const type of ["keydown", "pointerdown", "pointermove", "wheel"]) listen(root, type, tick);
  listen(root, "visibilitychange", tick, document);
  return {
    isActive: () => !document.hidden && performance.now() - last < IDLE_MILLISECONDS,
    // The seconds since the last call.
    lap() {
      tick();
      const seconds = Math.round(total / 10) / 100;
      total = 0;
      return seconds;
    },
  };
}
