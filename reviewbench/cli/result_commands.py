"""Commands that show results by arm. Each is a logged reveal."""

import sys
from pathlib import Path

import click

from reviewbench.cli.options import PATH, lead_option, study_argument
from reviewbench.study import Study
from reviewbench.support import limits
from reviewbench.support.errors import GATE_FAILED, UserError
from reviewbench.support.writing.terminal import say

baseline_option = click.option("--baseline", metavar="ARM", help="The arm to compare with, in place of the protocol's.")


@click.command()
@study_argument
@baseline_option
@click.option("--json", "as_json", is_flag=True, help="Print the whole report as JSON.")
@click.option("--html", metavar="FILE", type=PATH, help="Write it as one HTML file, with charts. It quotes findings.")
@click.option("--markdown", is_flag=True, help="Print the one-page summary as Markdown.")
@click.option(
    "--fail-on",
    type=click.Choice(["reject", "inconclusive"], case_sensitive=False),
    help="Exit 3 if a challenger is rejected; or, with inconclusive, unless every challenger is adopted.",
)
@click.option("--full", is_flag=True, help="Print every breakdown too.")
@click.option(
    "--monthly-reviews",
    metavar="N",
    type=click.IntRange(1, limits.MOST_MONTHLY_REVIEWS),
    help="The volume to price. Default: 1,000.",
)
@lead_option
def report(
    folder: Path,
    baseline: str | None,
    as_json: bool,
    html: Path | None,
    markdown: bool,
    fail_on: str | None,
    full: bool,
    monthly_reviews: int | None,
    lead: str | None,
) -> None:
    """Show the decision and each arm's figures. This is a logged reveal."""
    if as_json + markdown + bool(html) > 1:
        raise click.UsageError("Choose one of --json, --html and --markdown, not both.")
    study = Study.open(folder, lead)

    from pydantic_core import to_json

    from reviewbench.export.delivery import check_html_file, write_folder

    if html:
        check_html_file(html)
    protocol = study.store.protocol
    if fail_on and not (
        protocol.adoption and (baseline or protocol.baseline) in study.arms() and len(study.arms()) > 1
    ):
        raise UserError("--fail-on needs a decision: an [adoption] rule, and runs of a baseline and of another arm.")
    built = study.report(baseline, monthly_reviews)
    if as_json:
        click.echo(to_json(built, indent=2), nl=False)
        click.echo()
    elif markdown:
        from reviewbench.report.markdown_report import markdown_report
        from reviewbench.report.summary.one_page import summary_section

        click.echo(markdown_report(summary_section(built, study.name)), nl=False)
    elif html:
        from reviewbench.report.html_report import html_report

        write_folder(html.parent, {html.name: html_report(built, study.name).encode()})
        click.echo(f"Wrote {html}. It quotes findings: for a report to publish, use `reviewbench export`.")
    else:
        from reviewbench.report.terminal_report import print_report

        print_report(built, study.name, full=full)
    failing = [arm for arm, decision in built.decision.items() if fail_on and decision.outcome in ("reject", fail_on)]
    if failing:
        say(f"Not adopted: {', '.join(f'{arm} ({built.decision[arm].outcome})' for arm in failing)}.", err=True)
        sys.exit(GATE_FAILED)


@click.command()
@study_argument
@click.argument("target", metavar="FOLDER", type=PATH)
@click.option("--private", is_flag=True, help="Write everything, code and names included, for import elsewhere.")
@click.option("--hide-arms", is_flag=True, help="Give the arms pseudonyms too, and leave out models and providers.")
@baseline_option
@lead_option
def export(folder: Path, target: Path, private: bool, hide_arms: bool, baseline: str | None, lead: str | None) -> None:
    """Write tables and a report that can be published. This is a logged reveal.

    They hold no code, paths, findings' text or evidence, and cases and raters have pseudonyms.
    """
    if private and (hide_arms or baseline):
        raise click.UsageError("--hide-arms and --baseline are for the sanitized export, not for --private.")
    files = Study.open(folder, lead).export(target, private=private, hide_arms=hide_arms, baseline=baseline)
    advice = "They hold code and names: keep them private." if private else f"Start with {target / 'report.html'}."
    click.echo(f"Wrote {len(files)} files to {target}. {advice}")


COMMANDS = [report, export]
