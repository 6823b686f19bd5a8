r"""Hides from the parsers whatever is code rather than markup.

Reviewers write `__init__`, `a*b*c`, `List<String>`, `\d` and `&amp;` without backticks, and a Markdown parser would
rewrite each. So only unmistakable markup reaches it. Every other special character is swapped for a Unicode
noncharacter, and swapped back afterwards.
"""

import re
from collections import Counter

from reviewbench.intake.markdown.house_style import word_set

_SPECIAL = "<&\\[*_#>+-`"
_STAND_INS = {sign: chr(0xFDD0 + number) for number, sign in enumerate(_SPECIAL)}
STAR, UNDERSCORE = "\ufde0", "\ufde1"
"""Emphasis marks. They vanish from prose, and are characters again in code."""

OFFSET_ATTRIBUTE = "data-\ufde2"
"""Says where an HTML tag stands in the source, which the Markdown parser reports only for its own blocks."""

_RESERVED = re.compile("[\ufdd0-\ufdef]")
_UNUSABLE = re.compile("[\ufdd0-\ufdef\ud800-\udfff]")
"""The stand-ins, and halves of surrogate pairs, which JSON can spell and no parser takes."""
_RESTORED = {stand_in: sign for sign, stand_in in _STAND_INS.items()} | {STAR: "*", UNDERSCORE: "_"}
_OFFSET = re.compile(rf" {OFFSET_ATTRIBUTE}=\d+ ")
_MOST_OPEN_TAGS = 60

BLOCK_TAGS = word_set("""
    blockquote center dd details div dl dt h1 h2 h3 h4 h5 h6 li ol p pre summary table tbody td th thead tr ul
""")
_INLINE_TAGS = word_set("a b code del em i ins kbd picture s samp small span strong sub sup tt u")
_TAG = re.compile(r"<(?:(/?)([a-zA-Z][a-zA-Z0-9]*)((?:\s[^<>]*)?/?)>|!--|https?://[^\s<>]+>)?")
_CLOSER = re.compile(r"</([a-zA-Z][a-zA-Z0-9]*)>")
_WEB_ADDRESS = re.compile(r"""\b(?:src|srcset|href)=["']?(?:https?:|mailto:|[#/])""")
_BETWEEN_WORDS = re.compile(r"(?<=\w )<!--[^\n<]{0,80}--> [a-z]|(?<=\w )<[bh]r ?/?> [a-z]")

_SPAN = r"`[^`\n]{1,300}`"
_EMPHASIS = re.compile(
    rf"{_SPAN}"
    rf"|(?<![A-Za-z0-9*/\\)\]])(\*\*\*?)(?![\s*/.,)])((?:{_SPAN}|[^*`\n]|\*(?!\*)){{1,600}}+)(?<![\s/(])\1(?![*/])"
    rf"|(?<![^\s>])(\*)(?![\s*/.,)=])((?:{_SPAN}|[^*`\n=;]){{1,400}}+)(?<![\s/_.-])\*(?![^\s.,:;!?<])"
    rf"|(?<![^\s>*])(__?)(?![\sa-z_]|[A-Z0-9]+[_\s])((?:{_SPAN}|[^_`\n]){{1,400}}+)(?<!\s)\5(?!\w)"
)
_LINK_TEXT = r"(?:[^\[\]\n]|\[[^\[\]\n]{0,200}\]){0,600}+"
_LINK_TARGET = r"<?(?:https?:|mailto:|[#/]|\.\.?/|[\w.-]{1,99}/[\w./-]{1,200}\.\w{1,8}[#)]|\d+\))"
_NOT_MARKUP = re.compile(
    r"_|\*(?! )|\\(?!\. )|&(?!#?\w{1,30};)"
    rf"|\[(?:(?<=[A-Za-z_\])]\[)|(?!{_LINK_TEXT}\]\({_LINK_TARGET}|(?://|comment)\]: [#<]))"
    # At the start of a line: a comment in code, a comparison, and the lines of a diff.
    r"|^(?:#(?= [a-z])|>(?==| ?\d+ )|\+|-(?=[^\n]*\n\+))",
    re.MULTILINE,
)
_ESCAPED_STOP = re.compile(r"(?<!\d)\\(?=\. )")
_DEEP_NESTING = re.compile(r"^((?:[ \t]*+(?:>|(?:[-*+]|\d{1,9}[.)])[ \t])){16}+[ \t]*+)", re.MULTILINE)
_DIFF_FENCE = re.compile(r"^```diff\n(?:(?!```| ```\n</details>).*\n)*+(?= ?```$)", re.MULTILINE)
_NOTHING = "\ufde3"


def tidy(body: str) -> str:
    """The body with plain line ends, and a gap after a summary so that the Markdown under it is read as such."""
    body = _UNUSABLE.sub("\ufffd", body.replace("\r\n", "\n").replace("\r", "\n"))
    return body.replace("</summary>\n```", "</summary>\n\n```").strip()


def shield(source: str) -> str:
    """Keeps the lines as they are, so that the parser's positions hold for `source`."""
    tags = _Tags(_EMPHASIS.sub(_mark_emphasis, source))
    text = _TAG.sub(tags.rewrite, tags.text)
    text = _ESCAPED_STOP.sub(_STAND_INS["\\"], _NOT_MARKUP.sub(lambda found: _STAND_INS[found[0]], text))
    # In a diff of a Markdown file, an unchanged fence line would close the diff's own fence.
    text = _DIFF_FENCE.sub(lambda diff: diff[0].replace(" ```", f" {_STAND_INS['`']}``"), text)
    # An entity stands for a character only among real HTML.
    if not tags.opened:
        text = text.replace("&", _STAND_INS["&"])
    return _DEEP_NESTING.sub(rf"\1{_NOTHING}", text)


def restore(text: str) -> str:
    return _RESERVED.sub(lambda found: _RESTORED.get(found[0], ""), _OFFSET.sub("", text))


def _mark_emphasis(found: re.Match[str]) -> str:
    if found.lastindex is None:
        return found[0]
    delimiter, words = found.group(found.lastindex - 1, found.lastindex)
    marks = (STAR if "*" in delimiter else UNDERSCORE) * len(delimiter)
    return f"{marks}{words}{marks}"


class _Tags:
    """Tells HTML from a tag that a claim only talks about."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.last_closer = {found[1].lower(): found.start() for found in _CLOSER.finditer(text)}
        self.last_comment_end = text.rfind("-->")
        self.opened: Counter[str] = Counter()

    def rewrite(self, tag: re.Match[str]) -> str:
        is_quoted = self.text[tag.start() - 1 : tag.start()] == "`" and self.text.startswith("`", tag.end())
        if is_quoted or _BETWEEN_WORDS.match(self.text, tag.start()) or not self.is_markup(tag):
            return _STAND_INS["<"] + tag[0][1:]
        name = (tag[2] or "").lower()
        if name in BLOCK_TAGS or name in _INLINE_TAGS:
            self.opened[name] = max(0, self.opened[name] + (-1 if tag[1] else 1))
        if name in BLOCK_TAGS and not tag[1]:
            return f"<{tag[2]} {OFFSET_ATTRIBUTE}={tag.start()} {tag[3]}>"
        return tag[0]

    def is_markup(self, tag: re.Match[str]) -> bool:
        if not tag[2]:
            return tag[0] != "<" and (tag[0] != "<!--" or tag.start() < self.last_comment_end)
        name, text, opened = tag[2].lower(), self.text, self.opened
        begins_line = text[max(0, tag.start() - 40) : tag.start()].rstrip(" \t")[-1:] in ("", "\n", ">")
        if name in ("img", "source"):
            return bool(_WEB_ADDRESS.search(tag[3]))
        if name in ("br", "hr"):
            return True
        if tag[1]:
            return opened[name] > 0 or (name in BLOCK_TAGS and begins_line and not text.startswith(" ", tag.end()))
        if tag.start() > self.last_closer.get(name, -1) or opened.total() >= _MOST_OPEN_TAGS or "={" in tag[3]:
            return False
        if name in BLOCK_TAGS or name == "span":
            return begins_line or name == "details" or opened["details"] + opened["table"] > 0
        return name in _INLINE_TAGS and (name != "a" or bool(_WEB_ADDRESS.search(tag[3])))
