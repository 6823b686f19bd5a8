"""Takes the arms' fingerprints off whatever a rater reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select

from reviewbench.blinding.link_masking import mask_links
from reviewbench.blinding.name_masking import CodeWords, Names, names_for
from reviewbench.blinding.neutral_wording import neutral_text
from reviewbench.blinding.path_masking import without_root
from reviewbench.domain.records import wording_key
from reviewbench.store.engine.bulk_rows import Values
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.tables import cases, findings, runs, source_files


@dataclass(frozen=True)
class Blinder:
    """Blinds the texts of one case."""

    names: Names
    code: CodeWords
    case_url: str | None = None

    def neutral(self, text: str) -> str:
        return self.masked(neutral_text(text, self.names.unsign), in_claim=True)

    def masked(self, text: str, *, in_claim: bool = False) -> str:
        return self.names.mask(mask_links(text, self.names, self.code, self.case_url, in_claim=in_claim), self.code)


def blind_texts(connection: Connection, case_id: int, texts: Sequence[str], *, plain: bool) -> list[str]:
    """Mask arms' names and pull-request links in a case's other text. `plain` also gives each the neutral form."""
    paths = connection.scalars(select(findings.c.path).where(findings.c.case_id == case_id).distinct())
    url = connection.scalar(select(cases.c.url).where(cases.c.id == case_id))
    blinder = case_blinder(read_names(connection), lambda: read_code(connection, case_id), list(paths), url)
    blind = blinder.neutral if plain else blinder.masked
    return [blind(text) if text.strip() else text for text in texts]


def worded(finding: Any, neutral: str, restated_from: str | None) -> Values:
    """A finding's columns for these words. Claims that a model restated alike stay apart, so that each is checked."""
    words = f"{neutral} {restated_from or ''}"
    wording = wording_key(words, finding.path, finding.line, finding.end_line, finding.side)
    return {"neutral_text": neutral, "restated_from": restated_from, "wording": wording}


def case_blinder(names: Names, read: Callable[[], str], paths: Sequence[str | None], url: str | None) -> Blinder:
    return Blinder(names, CodeWords(read, "\n".join(map(without_root, filter(None, paths)))), url)


def read_names(connection: Connection) -> Names:
    arms = stored_protocol(connection).arms
    words = {word for name, arm in arms.items() for word in (name, *arm.identifying_words())}
    for row in connection.execute(select(runs.c.arm, runs.c.model, runs.c.provider).distinct()):
        words.update(filter(None, row))
    return names_for(frozenset(words))


def read_code(connection: Connection, case_id: int) -> str:
    diff = connection.scalar(select(cases.c.diff).where(cases.c.id == case_id)) or ""
    # A patch file may open with its commit message, which is not code and may credit a reviewer.
    diff = diff[max(0, diff.find("diff --git ")) :]
    files = connection.execute(select(*source_files.c["path", "content"]).where(source_files.c.case_id == case_id))
    return "\n".join(filter(None, [diff, *(text for row in files for text in row)]))
