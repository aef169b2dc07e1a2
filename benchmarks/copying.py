"""`python -m benchmarks.copying`: planted copies found and missed, and honest pairs flagged.

The class is generated. Honest students draw their code, values, names and comments from the same
small pools, so they collide by chance, as real ones do. Nothing is graded, so shared mistakes,
which the report also weighs, play no part.
"""

import json
import random
import re
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import typer

from autograders.engine.notebook.writing import cell_json
from autograders.staff.authoring.new_course import init
from autograders.staff.course.folder import Course
from autograders.staff.files import write_whole
from autograders.staff.gradebook.standings import Student
from autograders.staff.gradebook.submissions import Submission
from autograders.staff.pages.copying.leads import Work, find_leads
from autograders.staff.terminal import say, table

from .generated_class import SWEEPS

ASSIGNMENT = "04_breaking_point"
DISGUISES = ("none", "renamed", "renamed, no comments", "pasted", "pasted, renamed, no comments")
NAMES = {
    "VALUES": [
        "values",
        "vals",
        "xs",
        "sweep_values",
        "candidates",
        "grid",
        "valores",
        "tries",
        "levels",
        "amounts",
    ],
    "RUNS": [
        "runs",
        "results",
        "res",
        "out",
        "all_runs",
        "experiments",
        "resultados",
        "sweep",
        "trained",
        "history",
    ],
    "V": ["v", "x", "value", "val", "i", "k", "s", "amount"],
}
SWEEP_STYLES = (
    "RUNS = {V: train(**{technique: V}) for V in VALUES}",
    "RUNS = {}\nfor V in VALUES:\n    RUNS[V] = train(**{technique: V})",
    "RUNS = {}\nfor V in progress(VALUES):\n    RUNS[V] = train(**{technique: V})",
    "RUNS = dict(zip(VALUES, [train(**{technique: V}) for V in VALUES]))",
    "RUNS = dict()\nfor V in sorted(VALUES):\n    print(V)\n    RUNS[V] = train(**{technique: V})",
)
ENDINGS = ("", "\nprint(RUNS)", "\nRUNS", "\nprint(len(RUNS))", "\nfor V in RUNS:\n    print(V)")
SCRATCH = ("print(RUNS)", "RUNS.keys()", "len(VALUES)", "help(train)", "baseline.best.val_acc")
STOCK_COMMENTS = (
    "train the baseline", "run the sweep", "values to try", "loop over values", "step one",
    "train one model for each value in the list", "find the breaking point", "print the results",
    "store the results in a dictionary", "we use patience of twenty as the text says",
)  # fmt: skip
PHRASES = (
    ("here I", "now we", "first I", "so we", "then I"),
    ("try", "check", "compare", "look at", "plot", "test"),
    ("a few values", "the bigger values", "each setting", "the whole range", "some more points"),
    ("to see where it breaks", "because the curve was flat", "just to be sure", "as in class", ""),
)
FORUM_TIP = "# tip from the forum: restart the kernel before you hand the notebook in"


@dataclass(frozen=True)
class Solution:
    template: str  # the answer cell, with placeholders for its variables' names
    names: dict[str, str]
    comments: tuple[str, ...]
    signature: str
    added: tuple[tuple[str, str], ...]  # each added cell's id and code


def main(students: int = 200, copies: int = 25, seeds: int = 5) -> None:
    planted: Counter[str] = Counter()
    found: Counter[str] = Counter()
    false = 0
    with tempfile.TemporaryDirectory() as folder:
        init(Path(folder, "course"))
        course = Course.at(Path(folder, "course"))
        for seed in range(seeds):
            works, pairs = write_class(course, students, copies, random.Random(seed))
            leads = find_leads(course, ASSIGNMENT, works)
            flagged = {frozenset(work.title for work in lead.works) for lead in leads}
            planted.update(pairs.values())
            found.update(disguise for pair, disguise in pairs.items() if pair in flagged)
            false += len(flagged - pairs.keys())
    rows = [(each, planted[each], found[each], planted[each] - found[each]) for each in DISGUISES]
    table(["disguise", "planted", "found", "missed"], rows)
    honest_pairs = seeds * (students * (students - 1) // 2 - copies)
    say(f"Falsely flagged: {false} of {honest_pairs} honest pairs, in {seeds} classes.")


def write_class(
    course: Course, students: int, copies: int, rng: random.Random
) -> tuple[list[Work], dict[frozenset[str], str]]:
    """The last `copies` students copy from the first. Returns the disguise of each such pair."""
    people = [Student(f"s{number:05}", f"Sample Number{number}") for number in range(students)]
    solutions = [honest(rng, person) for person in people[: students - copies]]
    pairs = {}
    for number, person in enumerate(people[students - copies :]):
        disguise = DISGUISES[number % len(DISGUISES)]
        solutions.append(copied(rng, solutions[number], person, disguise))
        pairs[frozenset([people[number].id, person.id])] = disguise
    works = []
    for person, solution in zip(people, solutions, strict=True):
        folder = course.path("submitted", person.id, ASSIGNMENT)
        write_whole(folder / f"{ASSIGNMENT}.ipynb", notebook(course, solution))
        works.append(Work(Submission(course, person.id, ASSIGNMENT, folder), [person]))
    return works, pairs


def honest(rng: random.Random, person: Student) -> Solution:
    technique = rng.choice(list(SWEEPS))
    always, sometimes = SWEEPS[technique]
    values = [*always, *rng.sample(sometimes, rng.randrange(2, 5))]
    if rng.random() < 0.3:  # closes in on the edge
        values.append(float(f"{rng.uniform(always[0], always[1]):.3g}"))
    template = f"technique = {technique!r}\nbaseline = train(patience=20)\nVALUES = {values}\n"
    comments = [f"# {text}" for text in rng.sample(STOCK_COMMENTS, rng.choice((0, 0, 1, 2)))]
    for _ in range(rng.choice((0, 0, 1, 2))):
        comments.append(f"# {' '.join(map(rng.choice, PHRASES))}")
    if rng.random() < 0.1:
        comments.append(FORUM_TIP)
    added = [(_new_id(rng), rng.choice(SCRATCH)) for _ in range(rng.choice((0, 0, 1, 1, 2)))]
    return Solution(
        template + rng.choice(SWEEP_STYLES) + rng.choice(ENDINGS),
        {place: rng.choice(names) for place, names in NAMES.items()},
        tuple(comments),
        f"# {person.name}" if rng.random() < 0.3 else "",
        tuple(added),
    )


def copied(rng: random.Random, original: Solution, person: Student, disguise: str) -> Solution:
    """What is pasted into the copier's own notebook brings no cell id along."""
    copy = original
    if disguise != "none" and original.signature:
        copy = replace(copy, signature=f"# {person.name}")
    if "renamed" in disguise:
        copy = replace(copy, names={place: rng.choice(names) for place, names in NAMES.items()})
    if "no comments" in disguise:
        copy = replace(copy, comments=())
    if "pasted" in disguise:
        copy = replace(copy, added=tuple((_new_id(rng), code) for _id, code in copy.added))
    return copy


def notebook(course: Course, solution: Solution) -> bytes:
    def named(code: str) -> str:
        return re.sub(r"\b(VALUES|RUNS|V)\b", lambda found: solution.names[found[0]], code)

    source = course.sources[ASSIGNMENT]
    sweep = "\n".join([solution.signature, *solution.comments, named(solution.template)])
    handed = json.loads(source.notebook({**source.solutions, "sweep": sweep}))
    handed["cells"] += [cell_json(each, "code", named(code), {}) for each, code in solution.added]
    return json.dumps(handed).encode()


def _new_id(rng: random.Random) -> str:
    return rng.randbytes(4).hex()


if __name__ == "__main__":
    typer.run(main)
