"""The outcome for a submission that could not be graded."""

from .job import Job
from .notebook.autograded import autograded_notebook
from .notebook.repair import Cell, Repaired
from .notebook.transcript import transcribe
from .result import Graded, Result, Verdict
from .scoring.written import written_answers


def troubled(trouble: object) -> Result:
    reason = f"The grading machine got in the way: {trouble}. The next run tries again."
    return Result(review_reasons=[reason], had_trouble=True)


def ungraded(job: Job, result: Result, cells: list[Cell] | None = None) -> Graded:
    cells = cells or Repaired([], job.spec).cells
    status = "blocked" if result.failure else "error"
    result.verdicts = [Verdict.on(criterion, status) for criterion in job.spec.criteria]
    result.written = written_answers(cells, {})
    transcript = transcribe(cells, {}, {}, as_text=True)
    return Graded(result, transcript, autograded_notebook(transcript, job.spec, result))
