"""Masks links that lead to the pull request, where bots sign their comments, or to a reviewer's maker."""

import re

from reviewbench.blinding.name_masking import CodeWords, Names

MASK = "[link]"

_LINK = re.compile(
    r"(?:(?:https?://|\bwww\.)|(?<![\w./@-])(?=[\w.-]{1,99}/[\w./-]{1,300}/(?:pulls?|pull-requests|merge_requests)/\d))"
    r"(?P<host>[\w.:@${}%~-]*\w)(?:[\w.:@${}%~/?&=#+,;!*-]*[\w/=#-])?"
    r"|(?<![\w./-])[\w.-]{1,99}/[\w.-]{1,99}[#!]\d+\b",
    # Japanese, for one, puts no space after an address.
    re.IGNORECASE | re.ASCII,
)
_SIGN_OF_A_LINK = re.compile(r"[:.#!/](?:(?<=:)//|(?<=www\.)|(?<=[#!/])\d)", re.IGNORECASE)
_DISCUSSION = re.compile(
    r"/(?:pulls?|pull-?requests?|merge_requests|issues|\+)/\d|/commits?/[0-9a-f]{7}|[#!]\d+$", re.I
)
_NOWHERE = re.compile(
    r"(?:.*@)?(?:localhost|[\d.]+|[\w-]+|.*\bexample\.\w+|.*\.(?:test|local|internal)|.*[${].*)(?::\w+)?"
)


def mask_links(text: str, names: Names, code: CodeWords, case_url: str | None, *, in_claim: bool) -> str:
    """A claim keeps only the addresses that it is about, because where a reviewer points is a sign of who it is."""
    if not _SIGN_OF_A_LINK.search(text):
        return text

    def replacement(link: re.Match[str]) -> str:
        address, host = link[0], (link["host"] or "").lower()
        if case_url and re.match(rf"{re.escape(_bare(case_url))}(?!\w)", _bare(address)):
            return MASK
        if _DISCUSSION.search(address):
            return MASK
        if address in code.text:
            return address
        if any(word in re.sub(r"[\W_]", "", host) for word in names.site_words):
            return MASK
        return address if not in_claim or _NOWHERE.fullmatch(host) or _is_subject(link, code) else MASK

    return _LINK.sub(replacement, text)


def _bare(address: str) -> str:
    return address.lower().split("://")[-1].removeprefix("www.").rstrip("/")


def _is_subject(link: re.Match[str], code: CodeWords) -> bool:
    """It is quoted, or written as code, or its host is in the code and it is no permalink."""
    text, start = link.string, link.start()
    if text[start - 1 : start] in ("'", '"') or text.count("`", 0, start) % 2:
        return True
    return "/blob/" not in link[0] and f"//{link['host']}" in code.text
