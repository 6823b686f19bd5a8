"""Finds the files that stand beside the package in a checkout, and inside it in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def bundled(name: str) -> Path:
    """The path of `app.py`, `pages` or `data`."""
    in_wheel = _PACKAGE / "bundle" / name
    return in_wheel if in_wheel.exists() else _PACKAGE.parent / name
