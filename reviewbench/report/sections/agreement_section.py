"""Do the raters agree? Nothing here is by arm, so it needs no reveal."""

from collections.abc import Iterator

from reviewbench.analysis.figures.judging.agreement import Agreement, Blinding, Rater
from reviewbench.analysis.figures.judging.label_agreement import LabelAgreement
from reviewbench.report.sections.blocks import UNKNOWN, Block, Cell, Note, Points, Section, Table, estimate, figure
from reviewbench.support.writing import units
from reviewbench.support.writing.phrases import counted


def agreement_section(agreement: Agreement) -> Section:
    blocks: list[Block] = [_headline(agreement)]
    if agreement.concerns:
        blocks += [_labels(agreement), *_raters(agreement), _pairs(agreement)]
    else:
        blocks += _raters(agreement)
    return Section("agreement", "Do the raters agree?", [*blocks, _blinding(agreement.blinding)])


def _headline(agreement: Agreement) -> Note:
    if agreement.observed is None:
        return Note("Agreement is unknown until some concern has first-round ratings from two people.")
    concerns = counted(agreement.concerns, "concern")
    return Note(
        f"Two raters gave the same verdict {units.percent(agreement.observed)} of the time, over {concerns}.",
        headline=True,
    )


def _labels(agreement: Agreement) -> Table:
    def row(name: str, found: LabelAgreement) -> list[Cell]:
        return [
            Cell(name, counted(found.concerns, "concern")),
            figure(found.observed, units.percent),
            estimate(found.alpha, units.number, (-1, 1)),
            figure(found.ac1.value, units.number),
            Cell("", ", ".join(f"{count:,} {label}" for label, count in found.labels.items())),
        ]

    rows = [row("Verdict", agreement), row("Category", agreement.category), row("Severity", agreement.severity)]
    caption = (
        "Alpha and AC1 allow for chance: 1 is full agreement, and 0 is no better than chance. Alpha above 0.8 is good, "
        "but it runs low when one label dominates; read AC1 and the counts then. Severity's alpha is ordinal. "
        "Tie-breaks are left out."
    )
    headings = ("Label", "Observed", "Krippendorff's alpha", "Gwet's AC1", "Ratings")
    return Table("First-round agreement", headings, rows, caption)


def _flags(rater: Rater) -> Cell:
    flags = ", ".join(
        name for name, raised in (("stands apart", rater.stands_apart), ("very fast", rater.too_fast)) if raised
    )
    return Cell(flags.capitalize(), tone="bad") if flags else Cell(UNKNOWN)


def _raters(agreement: Agreement) -> Iterator[Table]:
    rows = [
        [
            Cell(rater.name, "simulated" * rater.simulated),
            Cell(f"{rater.ratings:,}", ", ".join(f"{count:,} {label}" for label, count in rater.labels.items())),
            figure(
                rater.with_others,
                units.percent,
                "" if rater.among_others is None else f"the rest: {units.percent(rater.among_others)}",
            ),
            figure(rater.median_seconds, units.seconds),
            Cell(f"{rater.repeats_alike} of {rater.repeats}" if rater.repeats else UNKNOWN),
            _flags(rater),
        ]
        for rater in agreement.raters
    ]
    if rows:
        headings = ("Rater", "Ratings", "Agrees with others", "Median time", "Same on a second look", "Worth a look")
        yield Table("Each rater", headings, rows)


def _pairs(agreement: Agreement) -> Table:
    rows = [
        [
            Cell(" and ".join(pair.raters)),
            Cell(f"{pair.concerns:,}"),
            figure(pair.observed, units.percent),
            figure(pair.alpha, units.number, hint="every rating has the same label"),
        ]
        for pair in agreement.pairs
    ]
    return Table("Each pair of raters", ("Raters", "Concerns", "Observed", "Alpha"), rows, detail=len(rows) > 6)


def _blinding(blinding: Blinding) -> Points:
    sentences = ["No rater has taken it yet. Once their rating is done, it asks whether pairs of claims share an arm."]
    if blinding.chance is not None:
        sentences = [
            f"Asked whether two claims came from one arm, raters were right {blinding.correct:,} of "
            f"{counted(blinding.guesses, 'time')}. Guessing would get {units.percent(blinding.chance)}.",
            "That is better than chance, so the blinding leaks."
            if blinding.better_than_chance
            else "Chance could explain that.",
        ]
    if blinding.flagged_cards:
        sentences.append(f"Raters flagged {counted(blinding.flagged_cards, 'card')} as giving an arm away.")
    return Points("Blinding check", sentences)
