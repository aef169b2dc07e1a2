"""03_l2_dropout_grid: its values, its steps, and the form and evidence that each answer needs.

Students get this file, so it holds no right answer.
"""

from collections.abc import Iterable
from itertools import pairwise

from course_lib.forms import Step, WholeNotebook, runs_by, sealed
from course_lib.forms.answers import Answer, Problem, resolve
from course_lib.forms.work import Work
from course_lib.language import _
from course_lib.settings import Settings, stopped

LAMS = (0.003, 0.006, 0.01, 0.02)
P_DROPS = (0.1, 0.2, 0.3, 0.5)
L2_ALONE = {lam: stopped(lam=lam) for lam in LAMS}
DROPOUT_ALONE = {p_drop: stopped(p_drop=p_drop) for p_drop in P_DROPS}
SINGLES = (*L2_ALONE.values(), *DROPOUT_ALONE.values())
SIDE = 3
LEAST_STEP_PERCENT = 10  # from each value of a side to the next


def metric(work: Work) -> Answer[str]:
    answer = work.metric()
    work.require_any(SINGLES)
    return answer


def lam_alone(work: Work) -> Answer[float]:
    answer = work.one_of("lam_alone", LAMS, part="lam")
    work.require(*L2_ALONE.values())
    return answer


def p_alone(work: Work) -> Answer[float]:
    answer = work.one_of("p_alone", P_DROPS, or_percent=True, part="p_drop")
    work.require(*DROPOUT_ALONE.values())
    return answer


def lams(work: Work) -> Answer[list[float]]:
    return _side(work, "lams", "lam")


def p_drops(work: Work) -> Answer[list[float]]:
    return _side(work, "p_drops", "p_drop")


def cells(work: Work) -> dict[tuple[float, float], Settings]:
    """The grid as the student drew it, whether or not it is 3 × 3."""
    rows, columns = lams(work).value, p_drops(work).value
    grid = {(lam, p): stopped(lam=lam, p_drop=p) for lam in rows for p in columns}
    work.require(*grid.values())
    return grid


def without_dropout(work: Work) -> dict[float, Settings]:
    runs = {lam: stopped(lam=lam) for lam in lams(work).value}
    work.require(*runs.values())
    return runs


def grid_shape(work: Work) -> None:
    for side in (lams(work), p_drops(work)):
        if len(side.value) != SIDE or 0 in side.value:
            raise _not_three_values(side.quote)
        for low, high in pairwise(side.value):
            if 100 * (high / low - 1) < LEAST_STEP_PERCENT - 0.001:
                message = _(
                    "{values} is too narrow to show anything. Make each value at least "
                    "{percent}% larger than the one before.",
                    values=side.quote,
                    percent=LEAST_STEP_PERCENT,
                )
                raise Problem("grid-too-narrow", message)
    work.require_early_stopping(*cells(work).values())


def grid(work: Work) -> None:
    grid_shape(work)
    for side, winner in ((lams(work), lam_alone(work)), (p_drops(work), p_alone(work))):
        if not surrounds(side.value, winner.value):
            message = _(
                "{values} does not surround {winner}. Include a smaller and a larger value, "
                "so that the grid can move the choice either way.",
                values=side.quote,
                winner=winner.quote,
            )
            raise Problem("winner-not-inside-grid", message)


def surrounds(values: list[float], winner: float) -> bool:
    return min(values) < winner < max(values)


def best_lam(work: Work) -> Answer[float]:
    return work.one_of("best_lam", lams(work).value, part="lam")


def best_cell(work: Work) -> Answer[tuple[float, float]]:
    lam = best_lam(work)
    p_drop = work.one_of("best_p", p_drops(work).value, or_percent=True, part="p_drop")
    cells(work)
    return Answer((lam.value, p_drop.value), f"{lam.quote}, {p_drop.quote}")


def best_lam_no_dropout(work: Work) -> Answer[float]:
    answer = work.one_of("best_lam_no_dropout", lams(work).value, part="lam")
    without_dropout(work)
    return answer


def interaction(work: Work) -> Answer[bool]:
    answer = work.yes_or_no("interaction")
    cells(work)
    without_dropout(work)
    return answer


def _side(work: Work, name: str, setting: str) -> Answer[list[float]]:
    """One side's distinct values: as listed or, if that list is no use, as the runs show them."""
    shown_by_runs = _side_of_trained_grid(work, setting)
    try:
        listed = _listed_side(work, name, setting)
        if len(listed.value) == SIDE or not shown_by_runs:
            return listed
    except Problem:
        if not shown_by_runs:
            raise
    work.forgive(f"`{name}`", shown_by_runs)
    return Answer(shown_by_runs, f"`{name} = {shown_by_runs}`")


def _side_of_trained_grid(work: Work, setting: str) -> list[float]:
    """Empty unless the runs with both techniques make exactly one full grid."""
    pairs = _pairs(run.settings for run in work.runs_so_far)
    rows, columns = {run.lam for run in pairs}, {run.p_drop for run in pairs}
    if len(rows) == len(columns) == SIDE and len({(r.lam, r.p_drop) for r in pairs}) == SIDE**2:
        return sorted(rows if setting == "lam" else columns)
    return []


def _pairs(runs: Iterable[Settings]) -> list[Settings]:
    return [run for run in runs if run.lam and run.p_drop and run.seed == 0]


def _listed_side(work: Work, name: str, setting: str) -> Answer[list[float]]:
    """A rounded value stands for the one that was trained."""
    answer = work.figures(name)
    trained = {getattr(run, setting) for run in _pairs(work.lab.runs)}
    values = set()
    for figure in answer.value:
        meant = resolve(Answer(figure, answer.quote), sorted(trained), setting == "p_drop")
        try:
            settings = stopped(**{setting: meant or figure.value}).standard()
        except ValueError as error:
            raise Problem("impossible-setting", f"{answer.quote}: {error}", about=name) from None
        values.add(getattr(settings, setting))
    if not 2 <= len(values) <= 3 * SIDE:  # any other size is no grid that later steps can follow
        raise _not_three_values(answer.quote)
    return Answer(sorted(values), answer.quote)


def _not_three_values(quote: str) -> Problem:
    message = _("{answer} should hold exactly three different values, all above 0.", answer=quote)
    return Problem("grid-not-3-by-3", message, about=quote)


STEPS = {
    "alone": Step(["metric", "lam_alone", "p_alone"], rules=[metric, lam_alone, p_alone]),
    "grid": Step(
        ["lams", "p_drops", "best_lam", "best_p"],
        rules=[grid, best_cell],
        given_cells_need=[runs_by("grid", "lam", "p_drop")],
    ),
    "interaction": Step(
        ["best_lam_no_dropout", "interaction"], rules=[best_lam_no_dropout, interaction]
    ),
}
NOTEBOOK = WholeNotebook(STEPS, rules=[sealed])
