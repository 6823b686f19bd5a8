"""What a matcher is shown of a case: wordings and references, and no arm or other person's vote."""

from pydantic import BaseModel
from sqlalchemy import Connection, select

from reviewbench.blinding.blinder import blind_texts
from reviewbench.concerns.editing.own_ties import own_ratings
from reviewbench.concerns.editing.regrouping import MatchedGroup
from reviewbench.concerns.editing.wordings import Wording, case_version, wordings_to_match
from reviewbench.domain.vocabulary import Side
from reviewbench.rating.code.places import Place, places_in_case
from reviewbench.store.derived.current_state import matches_by_unit
from reviewbench.store.engine.bulk_rows import AnyRow
from reviewbench.store.machine_answers import suggested_references
from reviewbench.store.stored_protocol import stored_protocol
from reviewbench.store.tables import cases, references


class ShownWording(BaseModel):
    claim: str
    place: Place | None
    confirmed: bool
    originals: list[str]
    """Where a model restated the claim, the neutral words that it replaced."""
    my_verdict: str | None
    """In a study with one rater for each concern, who must say which verdict stands after a merge."""


class ShownFix(BaseModel):
    """The later change from which a reference was traced."""

    message: str
    diff: str


class ShownReference(BaseModel):
    id: int
    text: str
    place: Place | None
    likeness: dict[str, float]
    """By wording, how well its concern seems to describe this reference."""
    likeness_alone: dict[str, float]
    """The same for each wording by itself, for ranking the concerns that the matcher regroups."""
    fix: ShownFix | None
    suggested: list[str]
    """The wordings that a model thinks describe it."""


class MatchingScreen(BaseModel):
    case: str
    version: str
    is_matched: bool
    wordings: dict[str, ShownWording]
    groups: list[MatchedGroup]
    """As proposed. Each begins with the wording that was rated."""
    near_misses: list[tuple[str, str]]
    references: list[ShownReference]
    notes: dict[str, str]
    """The case's reproduction command, and notes on acceptable and irrelevant findings."""


def matching_screen(connection: Connection, case_id: int, person_id: int) -> MatchingScreen:
    # Imported here, so that the server starts without numpy.
    from reviewbench.concerns.proposing.likeness import likeness_to_references, near_misses

    query = select(*cases.c["key", "needs_matching", "reproduce", "acceptable", "irrelevant"]).filter_by(id=case_id)
    notes = {name: text for name, text in connection.execute(query).one()._asdict().items() if text}
    case_key, is_matched = notes.pop("key"), not notes.pop("needs_matching", False)
    locate = places_in_case(connection, case_key)
    wordings = wordings_to_match(connection, case_id)
    groups = _proposed_groups(wordings, matches_by_unit(connection, [case_id], lapsed_too=True))
    members = [[wordings[key].first for key in group.wordings] for group in groups]
    # What an earlier study's matcher settled is not asked again.
    reused = {key for key, wording in wordings.items() if any(each.run_id is None for each in wording.findings)}
    settled = {wordings[key].first.concern_id for key in reused}
    pairs = [(a, b) for a, b in near_misses(members) if not settled >= {members[n][0].concern_id for n in (a, b)}]

    known = connection.execute(select(references).filter_by(case_id=case_id).order_by(references.c.id)).all()
    scores = likeness_to_references(known, members)
    scores_alone = likeness_to_references(known, [[wording.first] for wording in wordings.values()])
    suggested = suggested_references(connection, case_id)
    mine = own_ratings(connection, case_id, person_id) if stored_protocol(connection).raters == 1 else {}
    texts = blind_texts(connection, case_id, [*(row.text for row in known), *notes.values()], plain=False)
    return MatchingScreen(
        case=case_key,
        version=case_version(connection, case_id, wordings),
        is_matched=is_matched,
        wordings={
            key: ShownWording(
                claim=(row := wording.first).neutral_text,
                place=locate(row.path, row.line, row.end_line, row.side),
                confirmed=row.confirmed,
                originals=[] if key in reused else _originals(wording),
                my_verdict=next((mine[each.id].verdict for each in wording.findings if each.id in mine), None),
            )
            for key, wording in wordings.items()
        },
        groups=groups,
        near_misses=[(groups[a].wordings[0], groups[b].wordings[0]) for a, b in pairs],
        references=[
            ShownReference(
                id=row.id,
                text=text,
                place=locate(row.path, row.line, row.end_line, Side.RIGHT),
                likeness={key: score for group, score in zip(groups, by_group, strict=True) for key in group.wordings},
                likeness_alone=dict(zip(wordings, by_wording, strict=True)),
                fix=_fix(connection, row),
                suggested=[key for key, wording in wordings.items() if wording.ids & suggested.get(row.id, set())],
            )
            for row, text, by_group, by_wording in zip(known, texts, scores, scores_alone, strict=False)
        ],
        notes=dict(zip(notes, texts[len(known) :], strict=True)),
    )


def _originals(wording: Wording) -> list[str]:
    return sorted({each.restated_from for each in wording.findings if each.restated_from})


def _fix(connection: Connection, reference: AnyRow) -> ShownFix | None:
    if not (reference.fix_message or reference.fix_diff):
        return None
    # A fix may credit the reviewer that found the defect.
    texts = [reference.fix_message or "", reference.fix_diff or ""]
    message, diff = blind_texts(connection, reference.case_id, texts, plain=False)
    return ShownFix(message=message, diff=diff)


def _proposed_groups(wordings: dict[str, Wording], matched: dict[str, set[int]]) -> list[MatchedGroup]:
    groups: dict[int, MatchedGroup] = {}
    for key, wording in sorted(wordings.items(), key=lambda item: (not item[1].is_card, not item[1].first.confirmed)):
        group = groups.setdefault(wording.first.concern_id, MatchedGroup(wordings=[]))
        group.wordings.append(key)
        group.references = sorted({*group.references, *matched.get(wording.first.unit, ())})
    return list(groups.values())
