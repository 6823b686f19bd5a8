"""Headers that keep a page from loading anything from outside, or running a script that users' text brought in."""

import re
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files


def _streamlits_inline_scripts() -> str:
    shell = (files("streamlit") / "static/index.html").read_text(encoding="utf-8")
    scripts = re.findall(r"<script>(.*?)</script>", shell, re.DOTALL)
    return " ".join(f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'" for script in scripts)


# Streamlit loads components from blobs. Browser automation needs eval, which no text in a page can reach.
SECURITY_HEADERS = {
    "content-security-policy": (
        f"default-src 'self'; script-src 'self' blob: 'unsafe-eval' {_streamlits_inline_scripts()}; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; "
        "worker-src 'self' blob:; object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'"
    ),
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}
