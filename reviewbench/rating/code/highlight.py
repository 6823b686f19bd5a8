"""Syntax colours, as one piece of escaped HTML a line."""

from functools import lru_cache
from html import escape
from pathlib import PurePosixPath

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Token, _TokenType

# A minified line would keep a lexer busy for seconds.
_LONGEST_COLOURED_LINE = 2000
_STYLES = {
    Token.Comment: "comment",
    Token.String: "string",
    Token.Number: "number",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Name.Function: "name",
    Token.Name.Class: "name",
    Token.Name.Decorator: "name",
    Token.Name.Tag: "keyword",
    Token.Name.Builtin: "builtin",
}


def plain(lines: list[str]) -> list[str]:
    return [escape(line, quote=False) for line in lines]


def coloured(path: str, lines: list[str]) -> list[str]:
    lexer = _lexer(PurePosixPath(path).name)
    if lexer is None or not lines or max(map(len, lines)) > _LONGEST_COLOURED_LINE:
        return plain(lines)
    text = "\n".join(lines) + "\n"
    tokens = [(_style(kind), value) for _, kind, value in lexer.get_tokens_unprocessed(text)]
    # A rater must see the code exactly, whatever a lexer makes of a fragment.
    if "".join(value for _, value in tokens) != text:
        return plain(lines)
    html = (
        "\n".join(f'<span class="t-{style}">{part}</span>' for part in escape(value, quote=False).split("\n"))
        if style
        else escape(value, quote=False)
        for style, value in tokens
    )
    return "".join(html).split("\n")[:-1]


def load_lexers() -> None:
    """The first look-up compiles a pattern for every language, which the first rater should not wait for."""
    _lexer("first.py")


@lru_cache(maxsize=1024)
def _lexer(file_name: str) -> Lexer | None:
    lexer_class = find_lexer_class_for_filename(file_name)
    return lexer_class() if lexer_class else None


@lru_cache(maxsize=1024)
def _style(kind: _TokenType) -> str | None:
    return _STYLES.get(kind) or (_style(kind.parent) if kind.parent else None)
