"""Keys that are written into study.toml, which is stored for good, and `{env:NAME}`, which takes their place."""

import json
import re
from typing import Any

from reviewbench.domain.protocol.base_settings import Settings
from reviewbench.support.errors import UserError
from reviewbench.support.http.keys import ISSUED_KEY, URL_PASSWORD

NAMED_KEY = re.compile(r"\{env:(\w+)\}")
ADVICE = "Put it in an environment variable, and write {env:NAME} in its place"

_MASK = "{key}"
_SENT_AS_WRITTEN = ("command", "env", "headers", "body", "extra_body")
_KEY_NAME = (
    r"(?:(?<![\w.])(?<!\w-)key|(?:api|access|secret|private|auth|licen[cs]e|subscription)[_-]?key"
    r"|token|secret|passw(?:or)?d|credentials?|authorization|(?<![a-z])(?:pat|auth))"
)
_NAMES_A_KEY = re.compile(rf"{_KEY_NAME}$", re.IGNORECASE)
_VALUE = r"""(?P<key>[^\s"',;&]+)"""
_AFTER_A_NAME = re.compile(
    rf"""(?:\b(?:Bearer|Basic) |{_KEY_NAME}["']?(?:=|: ?)["']?(?!Bearer |Basic )"""
    rf"|(?<!\S)--[\w-]{{0,40}}{_KEY_NAME} ){_VALUE}",
    re.IGNORECASE,
)
_LOGIN_OPTION = re.compile(r"-[A-Za-z]*[uU]|--(?:proxy-)?user")
_LOGIN = r"""["']?[^\s:"']*:(?P<key>[^\s"']+)"""
_LOGIN_ALONE = re.compile(rf"^{_LOGIN}")
_LOGIN_IN_A_LINE = re.compile(rf"(?<!\S)(?:(?:{_LOGIN_OPTION.pattern})[ =]+|-[uU]){_LOGIN}")
# A placeholder, a shell's variable, code, a file, or a variable's name.
_STANDS_FOR_A_KEY = re.compile(r"\{\w+(:\w+)?\}|^[$%<]|[(\[]|^[./~]|\.[a-z]{2,4}$|^[A-Z]+(_[A-Z0-9]+)+$")


def key_variables(arm: Settings) -> list[str]:
    """Every variable from which the arm takes a key."""
    return [*filter(None, [getattr(arm, "api_key_env", None)]), *named_variables(arm)]


def named_variables(arm: Settings) -> list[str]:
    return NAMED_KEY.findall(json.dumps([getattr(arm, name, None) for name in _SENT_AS_WRITTEN]))


def refuse_written_keys(section: str, arm: Settings) -> None:
    """It is no part of parsing, because a study that has already stored a key must still open."""
    for name in _SENT_AS_WRITTEN:
        if _masked(value := getattr(arm, name, None)) != value:
            raise UserError(
                f"study.toml: {section}.{name} seems to hold a key, and study.toml is stored and exported. {ADVICE}."
            )
    if ISSUED_KEY.search(str(getattr(arm, "notes", ""))):
        raise UserError(f"study.toml: {section}.notes seems to hold a key, and is stored and exported. Remove it.")


def refuse_keys_in_comments(text: str) -> None:
    for number, line in enumerate(text.split("\n"), 1):
        if ISSUED_KEY.search(line.partition("#")[2]):
            raise UserError(f"study.toml, line {number}: the comment seems to hold a key, and is stored. Remove it.")


def apart_from_keys(setting: Any) -> str:
    """The same for a key that is written out and for the `{env:NAME}` that replaces it."""
    return NAMED_KEY.sub(_MASK, json.dumps(_masked(setting), sort_keys=True))


def _masked(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _masked(item, key) for key, item in value.items()}
    if isinstance(value, list):
        # In a command, an option names the argument after it.
        options = [word if re.fullmatch(r"-[\w.-]+", str(word)) else "" for word in value]
        named = zip(_without_curl_passwords(value), ["", *options], strict=False)
        return [_masked(item, option) for item, option in named]
    if not isinstance(value, str):
        return value
    if _NAMES_A_KEY.search(name) and _looks_like_a_key(value):
        return _MASK
    text = URL_PASSWORD.sub(_struck_password, _without_curl_passwords([value])[0])
    text = _AFTER_A_NAME.sub(lambda found: _struck(found, _looks_like_a_key(found["key"])), text)
    return ISSUED_KEY.sub(_MASK, text)


def _without_curl_passwords(words: list[Any]) -> list[Any]:
    """Only after `curl`, because to other programs `-u 1000:1000` is no login."""
    masked, is_curl, option = [], False, ""
    for word in words:
        if not isinstance(word, str):
            masked.append(word)
            continue
        before, curl, after = ("", "", word) if is_curl else word.partition("curl")
        login = _LOGIN_ALONE if is_curl and _LOGIN_OPTION.fullmatch(option) else _LOGIN_IN_A_LINE
        masked.append(before + curl + login.sub(_struck_password, after))
        is_curl, option = is_curl or bool(curl), word
    return masked


def _struck_password(found: re.Match[str]) -> str:
    return _struck(found, not _STANDS_FOR_A_KEY.search(found["key"]))


def _struck(found: re.Match[str], is_key: bool) -> str:
    if not is_key:
        return found[0]
    return found.string[found.start() : found.start("key")] + _MASK + found.string[found.end("key") : found.end()]


def _looks_like_a_key(value: str) -> bool:
    """Local servers take any word as a key, such as `none`."""
    is_a_word = len(value) < 8 or (len(value) < 16 and value.isalpha())
    return not (is_a_word or " " in value or _STANDS_FOR_A_KEY.search(value))
