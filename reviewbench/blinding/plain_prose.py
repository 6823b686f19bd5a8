"""One house style for sentences, so that punctuation and layout do not tell who wrote them."""

import re
from collections.abc import Callable

from reviewbench.intake.markdown.comment_blocks import CODE_SPAN
from reviewbench.intake.markdown.house_style import EMOJI, is_boilerplate, split_labels

_VERBATIM = re.compile(r"""(`[^`\n]+`|"[^"`\n]{1,200}")""")
"""Code and quotations, which are never restyled."""

_PARAGRAPH_CHARACTERS = 500

_RULE_CODE = r"(?!(?:SHA|AES|RSA|RS|HS|ES|UTF|ISO|RFC|PEP|HTTP|CP|X)\d)[A-Z]{1,5}\d{3,5}"
_LEADING_RULE = re.compile(
    rf"(?:\[?{_RULE_CODE}\]?(?: \[\*\])?:? (?:- )?(?!is |has |and )|\[[\w@.]+(?:[/-][\w.]+)+\]:? |\d{{1,2}}\. )"
)
_TRAILING_RULE = re.compile(
    rf"(?: \[(?:-W[\w=+-]+|[a-z@][a-z-]+(?:[/-][a-zA-Z]{{2,}})+|{_RULE_CODE})\]| \({_RULE_CODE}\)"
    r"|(?<=\.) \([a-z@]+(?:[/-][a-z]+)+\)"
    r"""|(?<=[")]) \[[a-z]{4,}\])$"""
)
_RULE_NAME = re.compile(r" \([a-z]+(?:-[a-z]+)+\)$")
_LONE_ADDRESS = re.compile(
    r"(?:^|(?<=[.!?] ))\(?(?:(?:see|docs?|documentation|ref(?:erence)?|source|more|learn|read|details|help|for|also"
    r"|info(?:rmation)?|at|further|visit)[ :,]+){0,5}https?://[!-~]+$",
    re.IGNORECASE,
)
_AUTHORITY = re.compile(
    r"(?:^|(?<=[.!?] ))(?:based on|as per|per|according to) (?:[\w'-]+ ){0,3}(?:learnings|guidelines|instructions)"
    r"(?:[,:] (?:applies to \S+ ?: )?(?P<next>.)|\.?$)",
    re.IGNORECASE,
)
"""Where a reviewer got a rule, which is its own habit to say. The rule itself stays."""
_SPACING = [(re.compile(r"\s+"), " ")]
_TYPOGRAPHY = [
    (re.compile(r"(?<=\w)’(?=\w)|(?<=s)’(?= )"), "'"),
    (re.compile(r"“([^“”]{2,200})”"), r'"\1"'),
    (re.compile(r"‘([^‘’]{2,200})’"), r"'\1'"),
    (re.compile(r"(?<=\w)[‑–](?=\w)"), "-"),
    (re.compile(r"(?<=\d) ?[—–] ?(?=\d)"), "-"),
    (re.compile(r" ?— ?| – "), ", "),
    (re.compile("…"), "..."),
    (re.compile(rf"(?<=[.!?:] ){EMOJI}+ ?"), ""),
]
_SHOUTED_TITLE = re.compile(r"[A-Z]{4,}(?: [A-Z]{4,})+(?=:)")
_PLAIN_FIRST_WORD = re.compile(
    r"(?:the|this|these|that|there|it|a|an|if|when|because|use|add|consider|missing|unused|avoid|remove|do|no) "
)
_ONE_NAME = re.compile(r"\S*[\w)\]>/]")
_SIGN_OF_CODE = re.compile(r"[a-z][A-Z]|_|\w[(\[<]|[.$/@][A-Za-z]|^--\w")
_UNFINISHED = re.compile(r"""(?:[\w`%]|[^.!?][)"'])(?<!, or)(?<!, and)$""")
_STOP = re.compile(r"[.!?。] ")
_SENTENCE_END = re.compile(r"(?<=[a-z`)][.!?]) (?=[A-Z`])")


def plain_sentence(text: str, unsign: Callable[[str], str] = str) -> str:
    """A paragraph, title or list item as ordinary sentences. Empty if it is no part of the claim."""
    text = text.strip()
    if "  " in text or not text.isprintable():
        text = _restyled(text, _SPACING)
    if text.startswith("|") and text.endswith("|"):
        cells = (split_labels(cell.strip())[1] for cell in text[1:-1].split(" | "))
        text = "; ".join(filter(None, cells))
    text = labelled = _AUTHORITY.sub(lambda found: (found["next"] or "").upper(), _without_footer(text)).rstrip()
    # Labels, names and rule codes come in any order.
    for _ in range(4):
        before, text = text, _without_rule_code(unsign(split_labels(text)[1]))
        if text == before:
            break
    if not any(map(str.isalnum, text)) and "`" not in text:
        return ""
    if not labelled.startswith(text) and _PLAIN_FIRST_WORD.match(text):
        text = text[0].upper() + text[1:]
    text = _as_sentence(text if text.isascii() else _restyled(text, _TYPOGRAPHY))
    return CODE_SPAN.sub(_without_needless_backticks, text)


def join_sentences(sentences: list[str]) -> list[str]:
    """Paragraphs that break by length alone, wherever the reviewer broke them."""
    text = " ".join(sentences)
    paragraphs, start = [], 0
    while len(text) - start > 1.5 * _PARAGRAPH_CHARACTERS:
        end = _SENTENCE_END.search(text, start + _PARAGRAPH_CHARACTERS)
        if end is None or text.count("`", start, end.start()) % 2:
            break
        paragraphs.append(text[start : end.start()])
        start = end.end()
    return [*paragraphs, text[start:]] if text else []


def _without_footer(text: str) -> str:
    if "://" in text and (address := _LONE_ADDRESS.search(text, max(0, len(text) - 600))):
        text = text[: address.start()].rstrip()
    # A footer may share its paragraph with the claim.
    tail = max(0, len(text) - 200)
    for start in [0, *(end.end() for end in _STOP.finditer(text, tail))]:
        stop = text.find(". ", start)
        if is_boilerplate(text[start:] if stop < 0 else text[start:stop]) and len(text) - start < 300:
            return text[:start].rstrip()
    return text


def _without_rule_code(text: str) -> str:
    """A linter's rule code names the linter."""
    if found := _LEADING_RULE.match(text):
        text = _RULE_NAME.sub("", text[found.end() :])
    return _TRAILING_RULE.sub("", text) if text.endswith(("]", ")")) else text


def _restyled(text: str, rules: list[tuple[re.Pattern[str], str]]) -> str:
    parts = _VERBATIM.split(text)
    for pattern, plain in rules:
        parts[::2] = [pattern.sub(plain, prose) for prose in parts[::2]]
    return "".join(parts).strip()


def _without_needless_backticks(span: re.Match[str]) -> str:
    """Some reviewers mark every name and others none, so a name is marked only if it could be misread as prose."""
    code = span[0][1:-1]
    neighbours = span.string[max(0, span.start() - 1) : span.start()] + span.string[span.end() : span.end() + 1]
    is_plainly_code = _ONE_NAME.fullmatch(code) and _SIGN_OF_CODE.search(code) and "://" not in code
    return code if is_plainly_code and not any(map(str.isalnum, neighbours)) else span[0]


def _as_sentence(text: str) -> str:
    if shouted := _SHOUTED_TITLE.match(text):
        text = shouted[0].capitalize() + text[shouted.end() :]
    return f"{text}." if _UNFINISHED.search(text[-6:]) else text
