"""Takes the arms' fingerprints off whatever a rater reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select

from reviewbench.blinding.arm_names import read_names
from reviewbench.blinding.committed_study import without_study
from reviewbench.blinding.link_masking import mask_links
from reviewbench.blinding.name_masking import CodeWords, Names
from reviewbench.blinding.neutral_wording import neutral_text
from reviewbench.blinding.path_masking import mask_paths
from reviewbench.domain.records import wording_key
from reviewbench.store.engine.bulk_rows import Values
from reviewbench.store.tables import cases, findings, source_files


@dataclass(frozen=True)
class Blinder:
    """Blinds the texts of one case."""

    names: Names
    code: CodeWords
    cited: frozenset[str]
    """The paths of the case's findings."""
    case_url: str | None

    def neutral(self, text: str) -> str:
        return self.masked(neutral_text(text, self.names.unsign), in_claim=True)

    def masked(self, text: str, *, in_claim: bool = False) -> str:
        text = mask_links(text, self.names, self.code, self.case_url, in_claim=in_claim)
        return self.names.mask(mask_paths(text, self.names, self.code, self.cited), self.code)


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
    return Blinder(names, CodeWords(read), frozenset(filter(None, paths)), url)


def read_code(connection: Connection, case_id: int) -> str:
    """All that can excuse a name. Nothing that an arm wrote is in it, nor a committed study."""
    case = connection.execute(select(*cases.c["diff", "repository", "base", "head"]).filter_by(id=case_id)).first()
    if case is None:
        return ""
    shown = without_study(case.diff or "", case.repository, case.base, case.head)
    # A patch file may open with its commit message, which is not code and may credit a reviewer.
    diff = shown.diff[max(0, shown.diff.find("diff --git ")) :]
    files = connection.execute(select(*source_files.c["path", "content"]).where(source_files.c.case_id == case_id))
    return "\n".join(filter(None, [diff, *(text for row in files if row.path not in shown.hidden for text in row)]))
