"""What a forge writes in the commit that lands a pull request."""

import re

_NUMBER_IN_SUBJECT = re.compile(
    r"^(?:Merge pull request #|Pull request #|Merged? PR #?|(?:Auto merge|Rollup merge) of #|Merge #)(\d{1,9})\b"
    r"|\((?:pull request |merge request )?(?:#|!|GH-)(\d{1,9})\)(?: from \S+ into \S+|\.?\s*(?:\[[^\]]*\])?)$",
    re.IGNORECASE,
)
_NUMBER_IN_BODY = re.compile(r"^(?:See merge request \S*!|PR-URL: \S+/pull/|PR Close #)(\d{1,9})\b", re.MULTILINE)
_TITLE_IN_SUBJECT = re.compile(
    r"Merge pull request '(.+)' \(#\d+\) from .*|(?:Merged? PR |Pull request )#?\d+: (.+)|Merge \"(.+)\"(?: into \S+)?"
)
_NAMES_BRANCHES = re.compile(
    r"Merged? (?:pull request|in |PR |#|(?:remote-tracking )?branch|tag |commit |\S+ into )|(?:Auto|Rollup) merge of #"
)
_NO_TITLE = re.compile(r"#|\* |Conflicts:|See merge request |Closes |(?:[\w-]+-by|Change-Id): ", re.IGNORECASE)
_MERGED_BRANCH = re.compile(r"Merge (?:remote-tracking )?branch '(?:origin/|upstream/)?([^']+)'")
_REFERENCE = r"(?:(?:PR|MR|(?:pull|merge) request) ?[#!]?|(?:[\w.-]+/[\w.-]+)?[#!]|GH-|\S+/(?:pull|merge_requests)/)\d+"
_REFERENCES = re.compile(rf" ?[(\[](?:{_REFERENCE}[, ]*)+[)\]]|(?<![\w&]){_REFERENCE}\b:?", re.IGNORECASE)
_TITLE_CHARACTERS = 500


def pull_request_number(subject: str, body: str) -> int | None:
    found = _NUMBER_IN_SUBJECT.search(subject) or _NUMBER_IN_BODY.search(body)
    return int(found[found.lastindex or 0]) if found else None


def merged_branch(subject: str) -> str | None:
    found = _MERGED_BRANCH.match(subject)
    return found[1] if found else None


def title_of_merge(subject: str, body: str) -> str | None:
    """None if the message only names branches."""
    if found := _TITLE_IN_SUBJECT.fullmatch(subject):
        return found[found.lastindex or 0]
    if not _NAMES_BRANCHES.match(subject):
        return subject
    first_line = body.strip().partition("\n")[0]
    return None if _NO_TITLE.match(first_line) else first_line or None


def without_numbers(title: str) -> str | None:
    """A pull request's number would lead a rater to the page where each bot signs its comments."""
    return " ".join(_REFERENCES.sub("", title[:_TITLE_CHARACTERS]).split()) or None
