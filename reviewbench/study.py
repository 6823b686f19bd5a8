"""The one door to a study, for notebooks, the command line and the pages. Whatever it gives by arm is a logged reveal.

Each step imports what it needs when it is called, so that `import reviewbench` and `--help` stay quick.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from reviewbench.domain.vocabulary import Role, Silence
from reviewbench.support import limits
from reviewbench.support.errors import UserError
from reviewbench.support.failures import Stop
from reviewbench.support.files import read_bytes, user_path

if TYPE_CHECKING:
    from pandas import DataFrame

    from reviewbench.analysis.defect_evidence import ArmWording, Judgment
    from reviewbench.analysis.figures.coverage import Coverage, Defect
    from reviewbench.analysis.figures.judging.agreement import Agreement
    from reviewbench.analysis.ledger.look_taking import LookStatus
    from reviewbench.analysis.study_report import Report
    from reviewbench.concerns.dedup import DedupResult
    from reviewbench.export.data_frames import Frames
    from reviewbench.intake.batch import Batch, Imported, LeftOutPassage
    from reviewbench.intake.loading.import_record import PastImport
    from reviewbench.mining.history_mining import Mined
    from reviewbench.oversight.audit_log import AuditEntry
    from reviewbench.oversight.progress_counts import Status
    from reviewbench.regression.check_result import CheckResult
    from reviewbench.runner.dispatch.recording import RunSummary
    from reviewbench.runner.presets.arm_trials import ArmTrial
    from reviewbench.runner.run_plan import Plan
    from reviewbench.smoke.smoke_scoring import SmokeScores
    from reviewbench.store.study_store import Store


class Study:
    def __init__(self, store: Store, lead: str | None = None, *, in_app: bool = False) -> None:
        """In the app, results wait until the lead has chosen to reveal them, and the page takes in study.toml."""
        self._store, self.lead, self._in_app = store, lead, in_app
        self._reveal_log = store
        self.folder = store.folder

    @classmethod
    def create(cls, folder: str | Path, raters: int = 2) -> Self:
        """Start a study: a folder with a commented study.toml."""
        from reviewbench.store.study_store import Store

        return cls(Store.create(Path(folder), raters))

    @classmethod
    def open(cls, folder: str | Path, lead: str | None = None, *, as_stored: bool = False) -> Self:
        """Open a study. Steps are logged against `lead`, and without one a reveal counts against every lead.

        `as_stored` leaves study.toml unread, for `backup` and `revoke`, which must work while it has a mistake.
        """
        from reviewbench.store.reveals import lead_named
        from reviewbench.store.study_store import Store

        store = Store.open(Path(folder), as_stored=as_stored)
        return cls(store, lead and lead_named(store, lead))

    @classmethod
    def restore(cls, backup: str | Path, folder: str | Path) -> Self:
        """Make a new study folder from a backup."""
        from reviewbench.store.study_store import Store

        return cls(Store.restore(user_path(backup), Path(folder)))

    @classmethod
    def from_backup(cls, backup: str | Path, folder: str | Path, lead: str | None = None) -> Self:
        """A backup's records under the study.toml in `folder`, for `check`.

        Nothing that is done to them is kept. If the study itself is in `folder`, a reveal is logged there.
        """
        from reviewbench.regression.study_copy import StudyCopy
        from reviewbench.store.reveals import lead_named

        store = StudyCopy.of_backup(user_path(backup), user_path(folder))
        study = cls(store, lead and lead_named(store, lead))
        study._reveal_log = store.original() or store
        return study

    @property
    def store(self) -> Store:
        """The records, under study.toml as it is now. It is for the package's own use, and may change."""
        if not self._in_app:
            self._store.sync_protocol()
        return self._store

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    # Collect

    def add_cases(self, *, on_progress: Callable[[int], None] = lambda found: None, **options: Any) -> Imported:
        """Freeze cases. The options are those of `reviewbench case`, such as repo and last."""
        from reviewbench.intake.changes.case_sources import read_cases

        return self.import_batch(read_cases(self.store, on_progress, **options))

    def add_arm(
        self, name: str, preset: str, *, baseline: bool = False, rules: Collection[str] = (), **settings: Any
    ) -> list[str]:
        """Write a preset's arm into study.toml. `settings` are the arm's keys, such as model. Returns notes."""
        from reviewbench.runner.presets.adding_arms import add_preset_arm

        choices = {key: value for key, value in settings.items() if value is not None}
        return add_preset_arm(self.store, name, preset, is_baseline=baseline, rules=[*_names(rules)], choices=choices)

    def mine(
        self,
        repo: str | Path,
        last: int = limits.MINED_COMMITS,
        *,
        accept_stated: bool = False,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> Mined:
        """Propose known defects from the fixes among a repository's last commits, for a lead to confirm."""
        from reviewbench.mining.history_mining import mine

        return mine(self.store, Path(repo), last, accept_stated=accept_stated, lead=self.lead, on_progress=on_progress)

    def import_tables(
        self,
        source: str | Path | DataFrame | None = None,
        *,
        kind: str | None = None,
        silence: str | None = None,
        **frames: DataFrame,
    ) -> Imported:
        """Import a file, a folder of tables, or DataFrames named after their kinds, as in `findings=frame`."""
        from reviewbench.intake.table_sources import read_source

        return self.import_batch(read_source(source, kind, frames), silence=silence)

    def import_output(
        self, file: str | Path, *, arm: str, case: str, repetition: int = 1, author: str | None = None
    ) -> Imported:
        """Import what one tool printed for one case: SARIF, rdjson, an agent's output or saved comments."""
        from reviewbench.intake.saved_output import read_saved_output

        run: dict[str, Any] = {"arm": arm, "case": case, "repetition": repetition, "author": author}
        return self.import_batch(read_saved_output(self.store, read_bytes(user_path(file)), str(file), **run))

    def import_batch(self, batch: Batch, *, silence: str | None = None, preview: bool = False) -> Imported:
        """All of it or none. A preview makes every check and keeps nothing."""
        from reviewbench.intake.batch import Imported
        from reviewbench.intake.importing import import_batch

        if silence is not None and silence not in set(Silence):
            raise UserError(f"silence is '{silence}', and must be 'clean' or 'missing'.")
        meaning = Silence(silence) if silence else None
        added = import_batch(self.store, batch, silence=meaning, actor=self.lead, preview=preview)
        return Imported(added, [case.case for case in batch.cases], [*batch.notes, *batch.warnings])

    def imports(self) -> list[PastImport]:
        """The imports that have not been taken back, newest first."""
        from reviewbench.intake.taking_back import past_imports

        return past_imports(self.store)

    def take_back(self, number: int, *, preview: bool = False) -> PastImport:
        """Remove all that an import added, if nobody has worked on it or seen its results."""
        from reviewbench.intake.taking_back import take_back

        return take_back(self.store, number, actor=self.lead, preview=preview)

    def run(
        self, *, arms: Collection[str] = (), cases: Collection[str] = (), jobs: int = 1, cap: float | None = None
    ) -> RunSummary:
        """Do every run that the protocol still lacks. If it stops early it raises, and can be called again."""
        summary = self.carry_out(self.plan_runs(arms, cases), jobs, cap)
        if summary.stop and summary.stop.cause == Stop.INTERRUPTED:
            raise KeyboardInterrupt
        if summary.stop:
            raise UserError(summary.stop.as_stop())
        return summary

    def trial(
        self,
        *,
        arms: Collection[str] = (),
        cap: float | None = None,
        on_tried: Callable[[ArmTrial], None] = lambda trial: None,
    ) -> list[ArmTrial]:
        """Try each arm once on a built-in change, and store nothing. It shows no case, so it is no reveal."""
        from reviewbench.runner.presets.arm_trials import try_arms

        return try_arms(self.store, _names(arms), cap, on_tried)

    def plan_runs(self, arms: Collection[str] = (), cases: Collection[str] = ()) -> Plan:
        from reviewbench.runner.run_plan import make_plan

        return make_plan(self.store, _names(arms), _names(cases))

    def carry_out(
        self, plan: Plan, jobs: int, cap: float | None, on_progress: Callable[[int], None] = lambda remaining: None
    ) -> RunSummary:
        from reviewbench.runner.dispatch.recording import RunSummary
        from reviewbench.runner.dispatch.running import Runner
        from reviewbench.support.interruption import on_interruption

        if jobs < 1 or not (cap is None or cap >= 0):
            raise UserError("jobs must be at least 1, and cap a number of dollars.")
        if not plan.slots:
            return RunSummary()
        runner = Runner(plan, jobs=jobs, cap=cap)
        with on_interruption(runner.interrupt):
            return runner.run(on_progress)

    # Group and rate

    def dedup(self, *, parallel: bool = False) -> DedupResult:
        """Give new findings neutral wording, and propose concerns. `parallel` starts processes for a large study."""
        from reviewbench.concerns.dedup import deduplicate

        return deduplicate(self.store, self.lead, parallel=parallel)

    def invite(self, name: str, *, lead: bool = False, days: float = limits.LINK_DAYS) -> str:
        """A personal link. It replaces that person's earlier one."""
        from reviewbench.oversight.invitations import invite

        return invite(self.store, name, Role.LEAD if lead else Role.RATER, days=days, actor=self.lead)

    def revoke(self, name: str) -> None:
        """End a person's access at once. Their ratings stay."""
        from reviewbench.oversight.invitations import revoke

        revoke(self._store, name, actor=self.lead)

    def close_stuck(self) -> int:
        """Close as unresolved the concerns that nobody is left to rate."""
        from reviewbench.oversight.closing import close_stuck_concerns

        return close_stuck_concerns(self.store, self.lead)

    # Oversee. Nothing here is by arm.

    def status(self) -> Status:
        """Progress, and the next step."""
        from reviewbench.oversight.status import study_status

        return study_status(self.store, settled=self.is_settled())

    def is_settled(self) -> bool:
        """Whether an interim look lets raters stop."""
        from reviewbench.store.derived.look_record import last_look_said_settled

        with self.store.read() as connection:
            if not last_look_said_settled(connection):
                return False

        from reviewbench.analysis.ledger.look_taking import is_settled

        return is_settled(self._store)

    def log(self, newest: int | None = None) -> list[AuditEntry]:
        """The audit log, newest first."""
        from reviewbench.oversight.audit_log import audit_log

        return audit_log(self.store, newest)

    def agreement(self) -> Agreement:
        from reviewbench.analysis.figures.judging.agreement import agreement
        from reviewbench.analysis.figures.kept_tally import current_tally

        return agreement(current_tally(self.store))

    def look(self) -> LookStatus:
        """Take the next interim look, or say what it waits for."""
        from reviewbench.analysis.ledger.look_taking import take_look

        return take_look(self.store, self.lead)

    def backup(self, file: str | Path | None = None) -> Path:
        """Copy the whole study into one file."""
        return self._store.back_up(None if file is None else user_path(file))

    # Reveal

    def report(self, baseline: str | None = None, monthly_reviews: int | None = None) -> Report:
        """The decision and each arm's figures."""
        from reviewbench.analysis.kept_report import current_report
        from reviewbench.analysis.study_report import MONTHLY_REVIEWS, build_report

        volume = MONTHLY_REVIEWS if monthly_reviews is None else monthly_reviews
        if not hasattr(volume, "__index__") or not 1 <= volume <= limits.MOST_MONTHLY_REVIEWS:
            raise UserError(
                f"monthly_reviews is {volume!r}, and must be a whole number from 1 to {limits.MOST_MONTHLY_REVIEWS:,}."
            )
        # The app's pages share one report. A program gets its own, which it may change.
        make = current_report if self._in_app else build_report
        report = make(self.store, baseline, int(volume))
        self._shown("report", report)
        return report

    def frames(self) -> Frames:
        """Findings, concerns, runs, ratings, references, each arm's summary and passages left out, as DataFrames."""
        from reviewbench.export.data_frames import read_frames

        frames, report = read_frames(self.store)
        self._shown("frames", report)
        return frames

    def left_out(self, *, arms: Collection[str] = (), cases: Collection[str] = ()) -> list[LeftOutPassage]:
        """The passages of reviews that were not taken as findings."""
        from reviewbench.export.left_out import read_left_out

        passages = read_left_out(self.store, _names(arms), _names(cases))
        if passages:
            self._shown("left-out")
        return passages

    def export(
        self, folder: str | Path, *, private: bool = False, hide_arms: bool = False, baseline: str | None = None
    ) -> list[Path]:
        """Write tables and a report that can be published or, if `private`, the whole study."""
        from reviewbench.export.delivery import check_folder, keep_out_of_git, write_folder

        if private:
            from reviewbench.export.private_export import FILES
        else:
            from reviewbench.export.sanitized_export import FILES

        target = user_path(folder)
        check_folder(target, FILES, private=private)
        files = self.export_files(private=private, hide_arms=hide_arms, baseline=baseline)
        if private:
            keep_out_of_git(target)
        write_folder(target, files)
        self.log_export("private" if private else "sanitized")
        return [target / name for name in files]

    def export_files(self, *, private: bool, hide_arms: bool = False, baseline: str | None = None) -> dict[str, bytes]:
        if private:
            from reviewbench.export.private_export import private_files

            if hide_arms or baseline:
                raise UserError("Hidden arms and a baseline are for the sanitized export, not for the private one.")
            # First, so that the exported log holds this reveal.
            self._shown("export")
            return private_files(self.store)

        from reviewbench.export.sanitized_export import sanitized_files

        files, report = sanitized_files(self.store, baseline, hide_arms=hide_arms)
        self._shown("export", report)
        return files

    def log_export(self, what: str) -> None:
        from reviewbench.export.delivery import log_export

        log_export(self._store, self.lead, what)

    def smoke(
        self,
        *,
        holdout: bool = False,
        arms: Collection[str] = (),
        cases: Collection[str] = (),
        at_least: Mapping[str, float | str] = {},
        at_most: Mapping[str, float | str] = {},
        run_first: Callable[[Plan], object] | None = None,
    ) -> SmokeScores:
        """Unadjudicated scores. Only the cases scored are revealed."""
        from reviewbench.smoke.lacking import plan_for
        from reviewbench.smoke.smoke_scope import choose
        from reviewbench.smoke.smoke_scoring import check_settings, score
        from reviewbench.smoke.thresholds import with_bounds

        store = self.store
        settings = with_bounds(store.protocol.smoke, at_least, at_most)
        scope = choose(store, holdout=holdout, only_arms=_names(arms), only_cases=_names(cases))
        check_settings(store, scope, settings)
        if run_first and (plan := plan_for(store, scope)) and plan.slots:
            run_first(plan)
        scores = score(store, scope, settings)
        self._shown("smoke", only=scores.revealed)
        return scores

    def check(
        self,
        arm: str,
        *,
        holdout: bool = False,
        cases: Collection[str] = (),
        repos: Collection[str | Path] = (),
        repetitions: int | None = None,
        jobs: int = 1,
        cap: float | None = None,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
        **thresholds: float,
    ) -> CheckResult:
        """Has the arm, as study.toml has it now, regressed? It stores no run. `thresholds` are keys of [check]."""
        from reviewbench.regression.checking import check_arm
        from reviewbench.regression.rerunning import RerunOptions
        from reviewbench.regression.study_copy import StudyCopy

        # `self.store` would log the edit that is being tried as an amendment.
        copy = StudyCopy.of(self._store.engine, self.folder)
        copy.find_repositories([user_path(each) for each in ([repos] if isinstance(repos, str | Path) else repos)])
        options = RerunOptions(repetitions, jobs, cap, on_progress)
        result = check_arm(copy, arm, options, holdout=holdout, only_cases=_names(cases), thresholds=thresholds)
        self._shown("check", only=result.revealed)
        return result

    def arms(self) -> list[str]:
        """The names of the arms that have run."""
        from reviewbench.store.derived.look_record import arms_that_ran

        with self.store.read() as connection:
            return arms_that_ran(connection)

    def evidence(self, coverage: Coverage, defect: Defect) -> tuple[list[ArmWording], list[Judgment]]:
        """Each arm's wordings and each rater's evidence, for one row of a report's coverage."""
        from reviewbench.analysis.defect_evidence import evidence_for

        found = evidence_for(self.store, coverage, defect)
        self._shown("evidence")
        return found

    def has_revealed(self) -> bool:
        from reviewbench.store.reveals import has_revealed

        return self.lead is not None and has_revealed(self._store, self.lead)

    def reveal(self) -> None:
        """A lead in the app chooses to see results by arm."""
        from reviewbench.store.reveals import log_reveal

        log_reveal(self._store, self.lead, "app")

    def _shown(self, through: str, report: Report | None = None, only: Mapping[str, str | None] | None = None) -> None:
        """Called once the results are made and before they leave, so that it covers whatever arrived meanwhile."""
        from reviewbench.store.reveals import NotRevealed, log_analysis, log_reveal

        if not self._in_app:
            log_reveal(self._reveal_log, self.lead, through, only)
        elif not self.has_revealed():
            raise NotRevealed
        if report and report.rule and report.rule.spends:
            log_analysis(self._store, self.lead, report.rule.spends)


def _names(names: Collection[str]) -> Collection[str]:
    return [names] if isinstance(names, str) else names
