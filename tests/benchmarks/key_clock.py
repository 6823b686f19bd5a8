"""A clock inside the page, from a key press to the first frame that shows another item. It times any rating tool."""

import json

import numpy as np

WARM_UPS, THINKING_MS = 2, 700
label = "[F{:06d}] ".format
"""Begins each item's text, so that the clock can tell items apart."""

# The press is kept in sessionStorage, because some tools load a new page for each item.
_CLOCK = r"""
window.shownItem = () => {
  const shown = [...document.querySelectorAll(ITEM)].filter((element) =>
    element.checkVisibility({ opacityProperty: true, visibilityProperty: true }));
  return shown.map((element) => element.textContent).join().match(/\[F\d+\]/)?.[0];
};
addEventListener("keydown", (event) => {
  if (!event.code.startsWith("Digit")) return;
  sessionStorage.pressedOn = shownItem();
  sessionStorage.pressedAt = performance.timeOrigin + event.timeStamp;
}, { capture: true });
const watch = () => {
  const { pressedAt, pressedOn, waited } = sessionStorage;
  if (pressedAt && !waited && (shownItem() ?? pressedOn) !== pressedOn) {
    sessionStorage.waited = performance.timeOrigin + performance.now() - pressedAt;
  }
  requestAnimationFrame(watch);
};
watch();
"""


def clocked_page(browser, item_selector):
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.set_default_timeout(120_000)
    page.add_init_script(f"{{ const ITEM = {json.dumps(item_selector)}; {_CLOCK} }}")
    return page


def wait_for_item(page):
    page.wait_for_function("() => shownItem()")


def time_verdicts(page, count):
    """Presses 2 and 3 in turn, since neither verdict asks for more keys."""
    waits = []
    for turn in range(WARM_UPS + count):
        page.wait_for_timeout(THINKING_MS)
        page.evaluate("() => { delete sessionStorage.pressedAt; delete sessionStorage.waited; }")
        page.keyboard.press("23"[turn % 2])
        waits.append(float(page.wait_for_function("() => sessionStorage.waited", polling=100).json_value()))
    median, p95 = np.percentile(waits[WARM_UPS:], [50, 95], method="inverted_cdf")
    return {"key_to_next_median_ms": round(float(median), 1), "key_to_next_p95_ms": round(float(p95), 1)}
