"""Reads a model judge's verdicts, and the rubric scores of models and people."""

from sqlalchemy import Connection, select

from reviewbench.analysis.snapshot.study_facts import JudgeFacts, ScoreFacts
from reviewbench.domain.protocol.machine_settings import Task
from reviewbench.store.derived.current_scores import current_scores, review_bases
from reviewbench.store.machine_answers import read_answers, read_failures
from reviewbench.store.tables import concerns, findings

_CARDS = select(concerns.c.id, concerns.c.case_id, findings.c.wording).join_from(
    concerns, findings, findings.c.id == concerns.c.card_id
)


def read_judges(connection: Connection, concern_at: dict[int, int]) -> list[JudgeFacts]:
    answers = read_answers(connection, Task.JUDGE)
    if not answers:
        return []
    failures, cards = read_failures(connection, Task.JUDGE), connection.execute(_CARDS)
    card_at = {(card.case_id, card.wording): concern_at[card.id] for card in cards if card.id in concern_at}

    def facts(model: str) -> JudgeFacts:
        answered, failed = ([row for row in rows if row.model == model] for rows in (answers, failures))
        said = {(row.case_id, row.answer["wording"]): row.answer["verdict"] for row in answered}
        unanswered = {row.finding_id for row in failed} - {row.finding_id for row in answered}
        return JudgeFacts(
            model=model,
            verdicts={card_at[card]: verdict for card, verdict in said.items() if card in card_at},
            unanswered_share=len(unanswered) / (len(unanswered) + len(said)),
            failures=[row.answer["cause"] for row in failed],
            costs=[row.cost_usd for row in (*answered, *failed)],
        )

    return [facts(model) for model in sorted({row.model for row in (*answers, *failures)})]


def read_scores(connection: Connection, run_at: dict[int, int]) -> list[ScoreFacts]:
    """Each person's and each model's newest."""
    bases = review_bases(connection)
    by_people = [
        ScoreFacts(run_at[row.run_id], row.name, criterion, score, after_reveal=row.after_reveal)
        for row in current_scores(connection, bases)
        for criterion, score in row.scores.items()
    ]
    answers = [row for row in read_answers(connection, Task.RUBRIC) if row.answer["basis"] == bases.get(row.run_id)]
    return by_people + [
        ScoreFacts(run_at[row.run_id], row.model, criterion, score, by_model=True)
        for row in {(row.run_id, row.model): row for row in answers}.values()
        for criterion, score in row.answer["scores"].items()
    ]
