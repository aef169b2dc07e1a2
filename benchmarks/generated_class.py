"""A class generated from a seed. Every student is right, each by a route of their own."""

import random
from collections.abc import Iterator
from pathlib import Path

from autograders.checks.runs import run_of, runs_from
from autograders.engine.execution.store import RunStore, use_one_blas_thread
from autograders.staff.authoring.new_course import init
from autograders.staff.course.folder import Course
from autograders.staff.files import write_whole
from course_lib import Settings, lab

LAMS_BELOW, LAMS_ABOVE = (0.0003, 0.0005, 0.001, 0.0015, 0.002), (0.004, 0.005, 0.006, 0.01)
P_BELOW, P_ABOVE = (0.02, 0.05, 0.075), (0.15, 0.2, 0.25, 0.3)
# For each technique: values that every student tries, and others of which each tries three.
SWEEPS: dict[str, tuple[list[float], list[float]]] = {
    "lam": ([0.02, 0.03, 0.05], [0.0005, 0.001, 0.002, 0.005, 0.01, 0.015, 0.025, 0.04, 0.1]),
    "p_drop": ([0.4, 0.5, 0.6], [0.05, 0.1, 0.2, 0.3, 0.35, 0.45, 0.55, 0.7, 0.8]),
    "eps": ([0.9, 0.97, 0.99], [0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.95]),
    "rotation": ([30, 45, 60], [5, 10, 15, 20, 25, 75, 90, 120, 180]),
    "patience": ([2, 1, 0], [3, 4, 5, 8, 10, 15]),
}
INGREDIENTS: dict[str, tuple[float, ...]] = {
    "lam": (0, 0.0005, 0.001, 0.002, 0.003, 0.006),
    "p_drop": (0, 0.1, 0.2, 0.3),
    "eps": (0, 0, 0.05, 0.1),
    "aug": (False, False, False, True),
}


def generated(folder: Path, students: int, seed: int, share_values: bool = True) -> Course:
    """People pick round numbers. Without `share_values`, no two students choose the same one."""
    init(folder, timezone="UTC")
    use_one_blas_thread()
    with runs_from(RunStore(folder.parent / "generator's runs").run):
        write_class(course := Course.at(folder), students, seed, share_values)
    return course


def write_class(course: Course, students: int, seed: int, share_values: bool = True) -> None:
    for number in range(students):
        student, work = f"s{number:04}", _answers(course, f"{seed}-{number}", share_values)
        for name, answers in zip(course.sources, work, strict=True):
            path = course.path("submitted", student, name) / f"{name}.ipynb"
            write_whole(path, course.sources[name].notebook(answers))


def _answers(course: Course, seed: str, share_values: bool) -> Iterator[dict[str, str]]:
    rng = random.Random(seed)
    one, two, three, four, five = (dict(source.solutions) for source in course.sources.values())
    digits = rng.randrange(2, 7)
    one["best"] += f"\nprint(round(best_val_acc - val_acc, {digits}))  # {seed}"
    yield one

    def metric() -> str:
        return rng.choice(("val_loss", "val_acc"))

    def own(value: float) -> float:
        """A value that the student is free to choose."""
        if share_values or isinstance(value, bool):
            return value
        return float(f"{value * rng.uniform(0.98, 1):.5g}")

    lams = rng.sample([0.003, 0.006, 0.01, 0.02], 4)
    two["sweep"] = (
        f"metric = {metric()!r}\nlams = {lams}  # {seed}\n"
        "runs = {lam: train(lam=lam, patience=20) for lam in lams}"
    )
    yield two

    three["alone"] = three["alone"].replace('"val_loss"', repr(metric()), 1)
    low, high = own(rng.choice(LAMS_BELOW)), own(rng.choice(LAMS_ABOVE))
    side = f"np.geomspace({low}, {high}, 3)" if rng.random() < 0.2 else str([low, own(0.003), high])
    p_drops = [own(rng.choice(P_BELOW)), own(0.1), own(rng.choice(P_ABOVE))]
    rest = three["grid"].split("\n", 2)[2]
    three["grid"] = f"lams = {side}\np_drops = {p_drops}  # {seed}\n{rest}"
    three["explanation"] += f" ({seed})"
    yield three

    technique = rng.choice([name for name in SWEEPS if share_values or name != "patience"])
    always, sometimes = SWEEPS[technique]
    values = [own(value) for value in always + rng.sample(sometimes, 3)]
    others = {"rotation": ", aug=True, patience=20", "patience": ""}.get(technique, ", patience=20")
    four["sweep"] = (
        f"technique = {technique!r}\nbaseline = train(patience=20)  # {seed}\n"
        f"runs = {{v: train({technique}=v{others}) for v in {values}}}"
    )
    yield four

    recipes: list[dict[str, float]] = []
    wanted, judge = rng.randrange(3, 6), metric()
    while len(recipes) < wanted:
        recipe = {name: own(rng.choice(options)) for name, options in INGREDIENTS.items()}
        recipes += [recipe] * (recipe not in recipes)
    pick = min if judge == "val_loss" else max
    runs = [run_of(Settings(patience=20, **recipe)) for recipe in recipes]  # type: ignore[arg-type]
    result = lab.Lab().measure_test(pick(runs, key=lambda run: getattr(run.best, judge)))
    five["candidates"] = f"candidates = [train(**r, patience=20) for r in {recipes}]\ncandidates"
    five["choose"] = (
        f"metric = {judge!r}\n"
        f"final_run = {pick.__name__}(candidates, key=lambda run: run.best.{judge})\nfinal_run"
    )
    five["report"] = f"{result.accuracy:.1%} on {result.n} test images, measured once."
    yield five
