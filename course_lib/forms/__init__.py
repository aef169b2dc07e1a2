"""The self-check: is each answer there, of the right kind, and backed by runs?

The task module beside your notebook holds those rules, one function per answer. The grader reads
your answers through the same functions, and only then asks whether they are right.
"""

from .given_cells import a_record, runs_by
from .self_check import check
from .steps import Step, WholeNotebook
from .work import sealed

__all__ = ["Step", "WholeNotebook", "a_record", "check", "runs_by", "sealed"]
