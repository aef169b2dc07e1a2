"""A notebook's answers together with its evidence: the runs and test measurements it made."""

from collections.abc import Collection, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from ..lab import Lab
from ..language import _
from ..run import Epoch, Run
from ..settings import Settings
from ..training import out_of_patience
from .answers import Answer, Answers, Problem
from .functions import Outcome, outcome_of

METRICS = ("val_loss", "val_acc")
OTHER_NAMES = {
    "val_loss": "(best)?(val|validation)?loss|perda(deval.*)?",
    "val_acc": "(best)?(val|validation)?acc(uracy)?|acuracia(deval.*)?",
}
LENGTH = {"patience", "epochs"}  # the settings that decide only where a run ends


class MissingRuns(Problem):
    """An answer is there, but not the experiment behind it."""


@dataclass
class Work(Answers):
    lab: Lab  # of the whole notebook
    run_count: int | None = field(default=None, kw_only=True)  # where this step ends; None for all
    relied_on: list[Settings] = field(default_factory=list, kw_only=True)

    @property
    def runs_so_far(self) -> list[Run]:
        """The runs made by the end of the step in hand, so without any later exploring."""
        return list(self.lab.runs.values())[: self.run_count]

    def metric(self) -> Answer[str]:
        return self.word("metric", METRICS, OTHER_NAMES)

    def call(self, name: str, *arguments: Any, may_use: Collection[str] = ()) -> Any:
        """What the student's function returns. Of the lesson's, it may call those in `may_use`."""
        self.function(name)
        outcome = self._outcome(name, arguments)
        if outcome.stop:
            raise Problem("function-stopped", f"`{name}`: {outcome.stop}", about=name)
        if outcome.error:
            message = _("`{name}` stopped with `{error}`.", name=name, error=outcome.error)
            raise Problem("function-failed", message, about=message)
        for borrowed in outcome.borrowed:
            if borrowed not in may_use:
                message = _(
                    "`{name}` leaves the work to the library's `{borrowed}`. Write it yourself.",
                    name=name,
                    borrowed=borrowed,
                )
                raise Problem("library-function", message, about=name)
        if outcome.value is None:
            message = _("`{name}` returns nothing. End it with `return`.", name=name)
            raise Problem("no-return", message, about=name)
        return outcome.value

    def _outcome(self, name: str, arguments: Sequence[Any]) -> Outcome:
        return outcome_of(self.variables[name], deepcopy(arguments))

    def made(self, needed: Settings) -> bool:
        needed = needed.standard()
        return needed in self.lab.runs or any(covers(r, needed) for r in self.lab.runs.values())

    def require(self, *needed: Settings) -> None:
        for settings in needed:
            if not self.made(settings):
                raise self._explain_missing(settings.standard(), needed)
            self.relied_on.append(settings.standard())

    def require_early_stopping(self, *needed: Settings) -> None:
        """A longer run may stand in for an early-stopped one, yet have a later `best`."""
        for settings in (each.standard() for each in needed):
            if settings.patience is None or settings in self.lab.runs:
                continue
            for run in self.lab.runs.values():
                if best_within(run, settings) not in (None, run.best):
                    message = _(
                        "This step asks for `{needed}`. You have `{run}`, which goes on past that "
                        "stop and has another `best`.",
                        needed=settings,
                        run=run.settings,
                    )
                    raise Problem("no-early-stopping", message)

    def require_any(self, needed: Iterable[Settings]) -> None:
        needed = list(needed)
        if not any(map(self.made, needed)):
            self.require(needed[0])

    def _explain_missing(self, needed: Settings, together: Sequence[Settings]) -> MissingRuns:
        if not self.lab.runs:
            message = _(
                "The notebook never calls `train` from `course_lib`, so nothing backs its answers. "
                "Make the runs in the notebook, and keep those cells."
            )
            return MissingRuns("no-runs", message, about="every run")
        missing = _("The run `{run}` is missing.", run=needed)
        others = [each for each in together if each.standard() in self.lab.runs]
        if others and needed.patience is None:  # so a run with `patience` is of another step
            advice = _("`{run}` is there; see that each value reaches `train`.", run=others[0])
            return MissingRuns("missing-run", f"{missing} {advice}", about=str(needed))
        # A notebook's own trials of other seeds are the least likely explanation.
        for made in sorted(self.lab.runs, key=lambda made: made.seed != needed.seed):
            if cause := _near_miss(made, needed):
                code, advice = cause
                return MissingRuns(code, f"{missing} {advice}", about=str(needed))
        advice = _("Make it in the notebook, and keep that cell.")
        return MissingRuns("missing-run", f"{missing} {advice}", about=str(needed))


def covers(run: Run, needed: Settings) -> bool:
    """Whether `run` went through every epoch that a run with the `needed` settings would."""
    return run.settings == needed or best_within(run, needed) is not None


def best_within(run: Run, needed: Settings) -> Epoch | None:
    """The best epoch of the `needed` run, if `run` covers it."""
    if _differences(run.settings, needed) - LENGTH:
        return None
    best = run.history[0]
    for now in run.history:
        best = now if now.val_loss < best.val_loss else best
        if now.epoch == needed.epochs or out_of_patience(now, best, needed.patience):
            return best
    return best if run.diverged else None


def sealed(work: Work) -> None:
    if work.lab.looks:
        message = _(
            "`measure_test` was called, but the test set stays sealed in this assignment. "
            "Remove the call, restart the kernel, and decide on validation figures."
        )
        raise Problem("test-set-opened", message)


def _differences(one: Settings, other: Settings) -> set[str]:
    return {name for name, value in vars(one).items() if value != getattr(other, name)}


def _near_miss(made: Settings, needed: Settings) -> tuple[str, str] | None:
    """What probably went wrong, if `made` was meant to be `needed`."""
    different = _differences(made, needed) - LENGTH
    if not different and needed.patience is None and made.patience is not None:
        return "stopped-early", _("`{run}` stops early; leave `patience` out here.", run=made)
    if not different:
        return "run-too-short", _("`{run}` ends too soon to stand in for it.", run=made)
    if different == {"seed"}:
        return "wrong-seed", _("`{run}` has another seed; graded runs use seed 0.", run=made)
    if different == {"lam", "p_drop"} and (made.lam, made.p_drop) == (needed.p_drop, needed.lam):
        return "swapped-settings", _("`{run}` has `lam` and `p_drop` swapped.", run=made)
    if different <= {"eps", "aug", "lr", "batch"} and all(
        getattr(needed, name) == getattr(Settings, name) for name in different
    ):
        advice = _(
            "`{run}` changes another setting too; leave the rest at their defaults.", run=made
        )
        return "other-setting-changed", advice
    return None
