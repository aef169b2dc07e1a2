"""What one notebook may use. Each can be set in the config, as in `c.Limits.cell_seconds = 60`."""

from collections.abc import Iterable
from dataclasses import dataclass

from course_lib.forms.plain import MOST_ITEMS
from course_lib.language import _

MB = 1_000_000


@dataclass(frozen=True)
class Limits:
    file_mb: float = 50
    cell_seconds: float = 120
    notebook_seconds: float = 300
    memory_mb: float = 2000
    disk_mb: float = 100
    output_mb: float = 5
    printed_per_cell: int = 100_000  # characters
    processes: int = 64  # threads count too
    runs: int = 300  # different calls of train
    cells: int = 2000
    answer_items: int = MOST_ITEMS
    check_seconds: float = 60  # all the checks of one notebook; and, apart from that, reading it
    drawing_seconds: float = 5  # turning its Markdown and outputs into a page
    drawing_mb: float = 200

    def values_of(self, limits: Iterable[str]) -> dict[str, float]:
        return {limit: getattr(self, limit) for limit in sorted(limits)}

    def explain(self, limit: str) -> str:
        n = getattr(self, limit)
        return {
            "cell_seconds": _("It was stopped at the limit of {n:g} s for one cell.", n=n),
            "notebook_seconds": _(
                "The notebook reached its time limit of {n:g} s here, and the rest was not run.",
                n=n,
            ),
            "memory_mb": _("It ran out of memory; the limit is {n:g} MB.", n=n),
            "disk_mb": _("It passed the limit of {n:g} MB of files on disk.", n=n),
            "output_mb": _("Output was cut at the limit of {n:g} MB. This costs no points.", n=n),
            "printed_per_cell": _(
                "Printed output was cut at the limit of {n} characters. This costs no points.", n=n
            ),
            "processes": _("It passed the limit of {n} processes and threads.", n=n),
            "runs": _("It passed the limit of {n} different training runs.", n=n),
        }[limit]
