"""The floor under any grader's time: training each distinct run of a class once."""

import pickle
import time

from autograders.engine.execution.store import CHECKSUM_BYTES, use_one_blas_thread
from autograders.staff.course.folder import Course
from course_lib import Run, load_data
from course_lib.training import fit

ONE_IN = 8  # runs that are trained again; the rest are counted by their epochs


def training_seconds(course: Course) -> tuple[int, float]:
    """How many runs the graded class left in its store, and the processor time that they take."""
    paths = sorted((course.root / course.settings.cache_folder).glob("runs/*.run"))
    entries = (pickle.loads(path.read_bytes()[CHECKSUM_BYTES:]) for path in paths)
    runs = [entry for entry in entries if isinstance(entry, Run)]
    use_one_blas_thread()
    load_data()
    seconds = 0.0
    for is_augmented in (False, True):
        alike = [run for run in runs if run.settings.aug == is_augmented]
        if sample := alike[::ONE_IN]:
            start = time.process_time()
            for run in sample:
                fit(run.settings, watch=iter)
            seconds += (time.process_time() - start) * _epochs(alike) / _epochs(sample)
    return len(runs), seconds


def _epochs(runs: list[Run]) -> int:
    return sum(run.last.epoch for run in runs)
