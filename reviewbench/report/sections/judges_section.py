"""Can a model judge be trusted? Nothing here enters another figure."""

from collections.abc import Iterator

from reviewbench.analysis.figures.judging.judge_audit import Judge
from reviewbench.analysis.figures.judging.rubric_figures import RubricFigures
from reviewbench.analysis.study_report import Report
from reviewbench.report.sections.blocks import Block, Cell, Note, Section, Table, estimate, figure, track_of
from reviewbench.report.sections.rubric_section import criteria, score_cells
from reviewbench.support.writing import units
from reviewbench.support.writing.phrases import counted

_TONES = {True: "good", False: "bad", None: "warn"}


def has_judges(report: Report) -> bool:
    return bool(report.judges or (report.rubric and report.rubric.judges))


def judges_section(report: Report) -> Section:
    blocks: list[Block] = [
        Note("These are a model's opinions, checked against the people's. They count toward nothing.")
    ]
    for judge in report.judges:
        blocks += _on_claims(judge)
    if report.rubric:
        blocks += _on_reviews(report.rubric)
    return Section("judges", "Can the model judge be trusted?", blocks)


def _on_claims(judge: Judge) -> Iterator[Block]:
    yield Note(f"{judge.model}: {judge.summary}", _TONES[judge.trusted])
    agreed = judge.agreement
    row = [
        Cell(f"{judge.judged:,} of {judge.cards:,}", counted(sum(judge.failures.values()), "failed call")),
        figure(agreed.observed, units.percent, counted(agreed.concerns, "concern")),
        estimate(agreed.alpha, units.number, (-1, 1)),
        figure(agreed.ac1.value, units.number),
        estimate(judge.cost_usd, units.dollars),
    ]
    yield Table("Its agreement with the people", ("Cards answered", "Observed", "Alpha", "AC1", "Cost"), [row])
    headings = ("The people said", *(f"It said {verdict}" for verdict in judge.confusion))
    rows = [[verdict, *(f"{count:,}" for count in said.values())] for verdict, said in judge.confusion.items()]
    yield Table("Confusion table", headings, rows)
    track = track_of((each.bias for each in judge.by_arm.values()), around_zero=True)
    biases = [
        [
            Cell(arm, counted(each.concerns, "concern")),
            estimate(each.people_precision, units.percent),
            estimate(each.judge_precision, units.percent),
            estimate(each.bias, units.points, track),
        ]
        for arm, each in judge.by_arm.items()
    ]
    headings = ("Arm", "Precision by the people", "By the judge", "Bias")
    yield Table("Its bias by arm", headings, biases, "Above zero, the judge flatters the arm.")


def _on_reviews(rubric: RubricFigures) -> Iterator[Block]:
    for model, audits in rubric.judges.items():
        rows = [
            [Cell("Ordinal alpha with the people"), *(estimate(each.alpha, units.number) for each in audits.values())]
        ]
        rows += [
            [Cell(f"Bias for {arm}"), *(estimate(each.bias[arm], units.signed_number) for each in audits.values())]
            for arm in rubric.arms
        ]
        yield Table(
            f"{model} on the rubric", ("Figure", *criteria(rubric)), rows, "Bias is its score less the people's."
        )
        scores = [[Cell(arm), *score_cells(rubric, given)] for arm, given in rubric.machine_scores[model].items()]
        yield Table(f"{model}'s own scores, unadjudicated", ("Arm", *criteria(rubric)), scores, detail=True)
        for name, audit in audits.items():
            headings = ("A person gave", *(f"It gave {score}" for score in range(1, rubric.scale + 1)))
            counts = [[str(score), *map(str, row)] for score, row in enumerate(audit.confusion, 1)]
            yield Table(f"Confusion table for {name}", headings, counts, detail=True)
