"""What `run_autograder` runs on Gradescope. What it prints is shown to staff only."""

import json
import os
import pickle
import sys
import threading
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from autograders.engine.container.inside import own_container_config
from autograders.engine.job import Job
from autograders.engine.limits import MB, Limits
from autograders.engine.notebook.reading import Ungradable, candidates, too_large
from autograders.engine.result import Graded, Result
from autograders.engine.stages import grade
from autograders.engine.ungraded import ungraded
from autograders.engine.worker import Worker
from autograders.staff.files import write_whole
from course_lib.language import in_language

from .plan import PLAN_FILE, Plan
from .results import results_of

HOME = Path("/autograder")
SPARE_SECONDS = 40  # to stop in, before Gradescope would stop us and give a zero


def grade_submission(plan: Plan, home: Path, worker: Worker) -> None:
    """From the first moment, the results say that a person is needed, until they can say more."""

    def publish(self_check: Graded | None, result: Result) -> None:
        results = results_of(plan, self_check, result)
        write_whole(home / "results/results.json", json.dumps(results, indent=1).encode())

    with in_language(plan.job.translations):
        unfinished = _left_to_a_person(plan.job, "The autograder ran out of time or memory.")
        publish(None, unfinished)
        if obstacle := worker.obstacle():
            reason = f"Nothing was run, as students' code cannot be confined: {obstacle}."
            self_check, result = None, _left_to_a_person(plan.job, reason)
        else:
            job = replace(plan.job, files=_handed_in(home / "submission", plan.job.limits))
            # With no criteria, nothing that this run shows can depend on what is right.
            self_check = grade(replace(job, spec=replace(job.spec, criteria=())), worker)
            publish(self_check, unfinished)
            result = grade(job, worker).result
        publish(self_check, result)
    for reason in result.reasons_to_review:
        print("Needs a person:", reason)


def rehearse(plan: Plan, worker: Worker) -> str | None:
    """What is wrong, if the solution does not get full marks. It also fills the run store."""
    if obstacle := worker.obstacle():
        return f"Students' code cannot be confined here, because {obstacle}."
    job = replace(plan.job, files={f"{plan.job.spec.name}.ipynb": plan.worked})
    result = grade(job, worker).result
    if result.lost_points or result.reasons_to_review:
        lost = [f"{each.name}: {each.message}" for each in result.verdicts if each.is_lost]
        causes = [*result.reasons_to_review, *result.notes, *lost]
        return "\n".join(["The worked solution does not get full marks here.", *causes])
    return None


def _left_to_a_person(job: Job, reason: str) -> Result:
    return ungraded(job, Result(review_reasons=[reason])).result


def _handed_in(folder: Path, limits: Limits) -> dict[str, bytes | Ungradable]:
    """No link is followed."""
    paths = {}
    for parent, _folders, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if path.is_file() and not path.is_symlink():
                paths[os.fsencode(path.relative_to(folder)).decode(errors="replace")] = path
    files: dict[str, bytes | Ungradable] = {}
    room = 2 * limits.file_mb * MB  # for all of them, as memory is short
    for name in candidates(sorted(paths)):
        size = paths[name].stat().st_size
        if size > min(limits.file_mb * MB, room):
            files[name] = too_large(name, limits)
        else:
            files[name] = paths[name].read_bytes()
            room -= size
    return files


def _give_up() -> None:
    print("Needs a person: the autograder ran out of time.", flush=True)
    os._exit(0)


def main() -> None:
    plan = pickle.loads((HOME / "source" / PLAN_FILE).read_bytes())
    with closing(Worker(own_container_config(plan.store_mb, HOME))) as worker:
        if "--rehearse" in sys.argv:
            sys.exit(rehearse(plan, worker))
        deadline = threading.Timer(plan.seconds - SPARE_SECONDS, _give_up)
        deadline.daemon = True
        deadline.start()
        grade_submission(plan, HOME, worker)


if __name__ == "__main__":
    main()
