"""The page for someone who is not signed in, or whose link cannot be checked."""

from starlette.responses import HTMLResponse

NO_LINK = "Open the personal link that your study's lead sent you. Some pages are for leads only."
DEAD_LINK = "This link has expired, or was replaced or revoked. Ask your study's lead for a new one."
NO_DATABASE = (
    "The server cannot use its database just now. Your answers are kept. Reload in a moment, or tell your study's lead."
)

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>ReviewBench</title><link rel="icon" href="/assets/icon.svg">
<body style="color-scheme: light dark; background: Canvas; color: CanvasText; font: 17px/1.5 system-ui, sans-serif;
  margin: 0; min-height: 100vh; display: grid; place-content: center">
<main style="max-width: 30em; padding: 2em"><h1>ReviewBench</h1><p>{message}</p></main>
"""


def sign_in_notice(status: int, message: str = NO_LINK) -> HTMLResponse:
    return HTMLResponse(_PAGE.format(message=message), status, {"cache-control": "no-store"})
