"""Keys come from the environment, and are struck from everything that is kept or shown."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import PurePath
from urllib.parse import quote

from reviewbench.support.errors import UserError


def read_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key:
        raise UserError(f"The environment variable {variable} is not set. It should hold the key.")
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"The key in {variable} holds a line break or another character that no key has.")
    return key


class Redactor:
    def __init__(self, variables: Iterable[str | None] = ()) -> None:
        """Knows these variables, and every other one that is named like a secret: a command inherits them all."""
        declared = {os.environ.get(name, "").strip() for name in variables if name}
        # Local servers take any word as a key, such as `none`. Striking that out would alter claims.
        keys = {key for key in declared if len(key) >= (8 if key.isalpha() or key.isdigit() else 4)}
        keys |= {value.strip() for name, value in os.environ.items() if SECRET_NAME.search(name) and _is_key(value)}
        forms = {form for key in keys for form in (key, json.dumps(key)[1:-1], key.replace("/", r"\/"), quote(key, ""))}
        self._pattern = re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True)))) if forms else None

    def __call__(self, text: str) -> str:
        return self._pattern.sub("[key removed]", text) if self._pattern else text


def _is_key(value: str) -> bool:
    is_a_word = value.isalpha() and value.islower()
    return len(value.strip()) >= (16 if is_a_word or value.isdigit() else 8) and not (
        PurePath(value).is_absolute() and os.path.lexists(value)
    )


SECRET_NAME = re.compile(r"(key|token|secret|password|passwd|credentials?|authorization|cookie)(?![a-z])", re.I)
