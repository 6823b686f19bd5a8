"""How good is each arm's review as a whole?"""

from reviewbench.analysis.figures.judging.rubric_figures import RubricFigures, Scored
from reviewbench.analysis.study_report import Report
from reviewbench.report.sections.blocks import Block, Cell, Note, Section, Table, arm_cell, arm_order, estimate
from reviewbench.support.writing import units


def rubric_section(report: Report) -> Section:
    rubric = report.rubric
    assert rubric is not None
    blocks: list[Block] = [Note(report.next_step, "warn")] if report.next_step and not report.claims_are_rated else []
    caption = (
        f"People's scores of whole reviews, from 1 to {rubric.scale}: the mean, its 95% interval, and the standard "
        "deviation between reviews. They are apart from precision, and do not enter the decision. A failed run has no "
        "review to score."
    )
    rows = [
        [
            arm_cell(report, arm),
            *score_cells(rubric, rubric.arms[arm].criteria),
            Cell(f"{rubric.arms[arm].failed_runs:,}"),
        ]
        for arm in arm_order(report)
    ]
    blocks.append(Table("Scores by arm", ("Arm", *criteria(rubric), "Failed runs"), rows, caption))
    by_kind = [
        [Cell(kind), Cell(arm), *score_cells(rubric, scores)]
        for kind, arm, scores in sorted(
            (kind, arm, scores) for arm, found in rubric.arms.items() for kind, scores in found.by_kind.items()
        )
    ]
    if by_kind:
        blocks.append(Table("By kind of case", ("Kind", "Arm", *criteria(rubric)), by_kind))
    alphas = [[Cell(name.capitalize()), estimate(alpha, units.number, (-1, 1))] for name, alpha in rubric.alpha.items()]
    blocks.append(Table("Do the scorers agree?", ("Criterion", "Ordinal alpha"), alphas))
    return Section("rubric", "How good are the whole reviews?", blocks)


def criteria(rubric: RubricFigures) -> list[str]:
    return [name.capitalize() for name in rubric.alpha]


def score_cells(rubric: RubricFigures, scores: dict[str, Scored]) -> list[Cell]:
    def cell(scored: Scored) -> Cell:
        mean = estimate(scored.mean, units.number, (1, rubric.scale))
        spread = "" if scored.spread is None else f"SD {units.number(scored.spread)}, "
        return mean._replace(note="; ".join(filter(None, [mean.note, f"{spread}n = {scored.reviews:,}"])))

    return [cell(scored) for scored in scores.values()]
