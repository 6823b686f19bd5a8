"""JSON from outside."""

import json
import re
from collections.abc import Iterator
from typing import Any

from reviewbench.support.errors import UserError

_NOT_SPACE = re.compile(r"\S")


def json_values(text: str, source: str, **decoder_options: Any) -> Iterator[tuple[int, Any]]:
    """Each value in a document, in JSON Lines or in values written end to end, with the line where it starts."""
    decoder = json.JSONDecoder(**decoder_options)
    line, counted_to, end = 1, 0, 0
    while start := _NOT_SPACE.search(text, end):
        line += text.count("\n", counted_to, start.start())
        counted_to = start.start()
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise UserError(f"{source}, line {error.lineno}: not valid JSON: {error.msg}.") from error
        except RecursionError as error:
            raise UserError(f"{source}, line {line}: the JSON is nested too deeply.") from error
        except ValueError as error:
            raise UserError(f"{source}, line {line}: not valid JSON: {error}.") from error
        yield line, value


def encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no database stores."""
    return text.encode(errors="replace").decode()


def dig(value: Any, path: str) -> Any:
    """What lies at a dotted path such as `choices.0.message`, or None."""
    for key in filter(None, path.split(".")):
        if isinstance(value, list) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        elif isinstance(value, dict):
            value = value.get(key)
        else:
            return None
    return value
