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
_AUTHORIZATION = re.compile(rf"""authorization["']?(?:=|: ?)["']?[\w-]+ {_VALUE}""", re.IGNORECASE)
_COOKIES = re.compile(r"""cookie["']?(?:=|: ?| )["']?(?:[\w.-]+=[^\s"';]*;? ?)+""", re.IGNORECASE)
_COOKIE = re.compile(rf"=(?![\w.-]+=[^=;\s]){_VALUE}")
# Any other `key` may as well be a field's name, so its value must tell. These are often hashes, and are no secret.
_NO_SECRET = ("cache", "sort", "project", "partition", "shard", "idempotency", "dedup", "object", "public", "gpg")
_ANY_KEY_NAME = "".join(rf"(?<!{word})(?<!{word}[_.-])" for word in _NO_SECRET) + "key"
_AFTER_ANY_KEY = re.compile(rf"""{_ANY_KEY_NAME}["']?(?:=|: ?| )["']?{_VALUE}""", re.IGNORECASE)
_GENERATED = re.compile(r"(?=[A-Za-z]{0,40}\d)(?=\d{0,40}[A-Za-z])[A-Za-z\d]{12}|[A-Z]{20}")
_AFTER_A_NAME = re.compile(
    rf"""(?:\b(?:Bearer|Basic) |{_KEY_NAME}["']?(?:=|: ?)["']?(?!Bearer |Basic )"""
    rf"|(?<!\S)--[\w-]{{0,40}}{_KEY_NAME} ){_VALUE}",
    re.IGNORECASE,
)
_EXAMPLE_PASSWORD = re.compile(r"pass(?:word)?|[*x…]+", re.IGNORECASE)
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
    for name, value in arm.model_dump(mode="json", exclude=set(_SENT_AS_WRITTEN)).items():
        if any(map(_shows_a_key, _texts_in(value))):
            raise UserError(
                f"study.toml: {section}.{name} seems to hold a key, and is stored and exported. Remove it. To send a "
                "key, name its environment variable with api_key_env, or write {env:NAME} in a command or a header."
            )


def refuse_key_in_case_address(case: str, url: str) -> None:
    query = url.partition("?")[2]
    if _shows_a_key(url) or _masked(query) != query:
        raise UserError(
            f"The address of case '{case}' seems to hold a key, and is stored and exported. Remove it. "
            "A github arm takes its token from the environment variable that api_key_env names."
        )


def refuse_keys_in_comments(text: str) -> None:
    for number, line in enumerate(text.split("\n"), 1):
        if _shows_a_key(line.partition("#")[2]):
            raise UserError(f"study.toml, line {number}: the comment seems to hold a key, and is stored. Remove it.")


def apart_from_keys(setting: Any) -> str:
    """The same for a key that is written out and for the `{env:NAME}` that replaces it."""
    return NAMED_KEY.sub(_MASK, json.dumps(_masked(setting), sort_keys=True))


def _texts_in(value: Any) -> list[str]:
    if isinstance(value, dict):
        return _texts_in([*value, *value.values()])
    return [text for item in value for text in _texts_in(item)] if isinstance(value, list) else [str(value)]


def _shows_a_key(text: str) -> bool:
    """By its form alone, because prose and names speak of keys and give examples."""
    passwords = (found for found in URL_PASSWORD.findall(text) if not _EXAMPLE_PASSWORD.fullmatch(found))
    return any(map(_GENERATED.search, ISSUED_KEY.findall(text))) or not all(map(_STANDS_FOR_A_KEY.search, passwords))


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
    text = _AFTER_A_NAME.sub(_struck_key, text)
    # A field or an option reads as a header does, with its name before it.
    line = _AUTHORIZATION.sub(_struck_if_generated, f"{name}: {text}")
    line = _COOKIES.sub(lambda cookies: _COOKIE.sub(_struck_key, cookies[0]), line)
    line = _AFTER_ANY_KEY.sub(_struck_if_generated, line)
    return ISSUED_KEY.sub(_MASK, line.removeprefix(f"{name}: "))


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


def _struck_if_generated(found: re.Match[str]) -> str:
    """Where prose may have the same form."""
    return _struck_key(found) if _GENERATED.search(found["key"]) else found[0]


def _struck_key(found: re.Match[str]) -> str:
    return _struck(found, _looks_like_a_key(found["key"]))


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
