"""Keys come from the environment, and are struck from everything that is kept or shown."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from copy import copy
from pathlib import PurePath
from urllib.parse import quote, unquote

from reviewbench.support.errors import UserError

SECRET_NAME = re.compile(r"(key|token|secret|password|passwd|credentials?|authorization|cookie)(?![a-z])", re.I)
ISSUED_KEY = re.compile(
    r"(?<![\w-])(?:(?:sk|xai|glpat|xox[abp])-|(?:gh[pousr]|github_pat|gsk|hf|npm|sk_live)_|AIza|A[KS]IA|eyJ)"
    r"(?=[\w.-]{0,200}[A-Z0-9]{2})[\w-]{16,}(?:\.[\w-]{8,}){0,2}"
)
"""The forms that well-known services give their keys."""
URL_PASSWORD = re.compile(r"://[^\s/:@]*:(?P<key>[^\s/@]+)@")

_SECRET_VARIABLE = re.compile(
    r"(^|_)pat(_|$)|(^|_)(pass|pwd|passphrase|auth|dsn)$|(database|db|webhook)_ur[il]|connection_?string", re.I
)


def read_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key:
        raise UserError(f"The environment variable {variable} is not set. It should hold the key.")
    if not (key.isascii() and key.isprintable()):
        raise UserError(f"The key in {variable} holds a line break or another character that no key has.")
    return key


class Redactor:
    def __init__(self, variables: Iterable[str | None] = (), *, guesses: bool = True) -> None:
        """Knows these variables, and guesses at every other one that looks like a secret: a command inherits all."""
        declared = {os.environ.get(name, "").strip() for name in variables if name}
        # Local servers take any word as a key, such as `none`. Striking that out would alter claims.
        self._declared = {key for key in declared if len(key) >= (8 if key.isalpha() or key.isdigit() else 4)}
        inherited = os.environ.items() if guesses else ()
        self._guessed = {secret for name, value in inherited for secret in _secrets_in(name, value.strip())}
        self._pattern = _pattern_of(self._declared | self._guessed)

    def sparing(self, diff: str) -> "Redactor":
        """A guess that the change itself holds is no secret. Striking it out would spoil paths and quoted code."""
        spared = copy(self)
        spared._guessed = {guess for guess in self._guessed if guess not in diff}
        spared._pattern = _pattern_of(self._declared | spared._guessed)
        return spared

    def __call__(self, text: str) -> str:
        return self._pattern.sub("[key removed]", text) if self._pattern else text


def _pattern_of(keys: set[str]) -> re.Pattern[str] | None:
    forms = {form for key in keys for form in (key, json.dumps(key)[1:-1], key.replace("/", r"\/"), quote(key, ""))}
    return re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True)))) if forms else None


def _secrets_in(name: str, value: str) -> Iterator[str]:
    if (SECRET_NAME.search(name) or _SECRET_VARIABLE.search(name)) and _is_key(value):
        yield value
    yield from ISSUED_KEY.findall(value)
    for password in URL_PASSWORD.findall(value):
        # A password that is a common word is struck only where it stands in an address.
        yield from (value, f":{password}@", *filter(_is_key, (password, unquote(password))))


def _is_key(value: str) -> bool:
    is_a_word = value.isalpha() and value.islower()
    return len(value.strip()) >= (16 if is_a_word or value.isdigit() else 8) and not (
        PurePath(value).is_absolute() and os.path.lexists(value)
    )
