"""Runs a notebook's cells, answers their calls to `train` and `measure_test`, keeps the record."""

import signal
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from autograders.engine.limits import Limits
from course_lib import load_data
from course_lib.lab import Lab
from course_lib.language import _

from .kernels import Ending, Kernel, KernelDied
from .messages import Answers, Request, Signal, Skipped, parse
from .outputs import Outputs
from .store import RunStore, StillTraining

GRACE_SECONDS = 2  # for an interrupted cell to end
MOST_KERNELS = 4


@dataclass(frozen=True)
class Moment:
    """How things stood when a cell ended."""

    answers: dict[str, Any]
    run_count: int


@dataclass
class Record:
    """All that is known of a notebook's execution. The logbook is the grader's own."""

    lab: Lab
    answers: dict[str, Any] = field(default_factory=dict)  # the latest
    misnamed: dict[str, str] = field(default_factory=dict)
    took_test_images: bool = False
    moments: dict[int, Moment] = field(default_factory=dict)  # by position in the notebook
    outputs: dict[int, Outputs] = field(default_factory=dict)
    stops: dict[int, str] = field(default_factory=dict)  # why a cell was cut short
    limits_met: dict[str, float] = field(default_factory=dict)

    @property
    def failed_cells(self) -> list[int]:
        return [p for p, outputs in self.outputs.items() if outputs.error or p in self.stops]


class Execution:
    """When a cell takes its kernel down, a new kernel replays the others and carries on."""

    def __init__(self, start_kernel: Callable[[], Kernel], store: RunStore, limits: Limits) -> None:
        self.start_kernel, self.limits = start_kernel, limits
        self.record = Record(Lab())
        self.store = store
        self.deadline = self.notebook_deadline = float("inf")
        self.earlier_answers: dict[str, Any] = {}
        self.output_spent = 0

    def run(self, cells: Mapping[int, str]) -> Record:
        for _attempt in range(MOST_KERNELS):
            kernel, fatal = self.start_kernel(), None
            latest = time.monotonic() + self.limits.notebook_seconds
            self.notebook_deadline = min(self.notebook_deadline, latest)
            try:
                fatal = self._first_fatal_cell(kernel, cells)
            finally:
                ending = kernel.close()
            if fatal is None:
                break
            if ending.limit:
                self._stop(fatal, ending.limit)
            self.record.stops.setdefault(fatal, _cause_of_death(ending))
            self.earlier_answers = self.record.answers
            if time.monotonic() >= self.notebook_deadline:
                self._stop(fatal, "notebook_seconds")
                break
        return self.record

    def _first_fatal_cell(self, kernel: Kernel, cells: Mapping[int, str]) -> int | None:
        for position, code in cells.items():
            if position in self.record.stops:
                continue
            outputs = Outputs(self.limits, self.output_spent)
            replay = self.record.outputs.setdefault(position, outputs) is not outputs
            try:
                self._run_cell(kernel, position, code, outputs)
            except (KernelDied, TimeoutError):
                return position
            finally:
                if not replay:
                    self.output_spent += outputs.spent
                    moment = Moment(self.record.answers, len(self.record.lab.runs))
                    self.record.moments[position] = moment
            if outputs.error and outputs.error.evalue.startswith("[Errno 27]"):  # file too large
                self._stop(position, "disk_mb")
                return position
            if outputs.error and outputs.error.ename.endswith("MemoryError"):
                self._stop(position, "memory_mb")
                return position  # what it allocated would starve the later cells
        return None

    def _run_cell(self, kernel: Kernel, position: int, code: str, outputs: Outputs) -> None:
        self.deadline = min(time.monotonic() + self.limits.cell_seconds, self.notebook_deadline)
        kernel.execute(code)
        try:
            self._converse(kernel, position, outputs, self.deadline, interrupted=False)
        except TimeoutError as timeout:
            self._stop(position, "cell_seconds")
            if isinstance(timeout, StillTraining):  # the cell is waiting for our reply
                kernel.reply(KeyboardInterrupt())
            else:
                kernel.interrupt()
            grace = time.monotonic() + GRACE_SECONDS
            self._converse(kernel, position, outputs, grace, interrupted=True)
            if time.monotonic() >= self.notebook_deadline:
                raise

    def _converse(
        self, kernel: Kernel, position: int, outputs: Outputs, until: float, interrupted: bool
    ) -> None:
        while True:
            try:
                message = parse(kernel.receive(until))
            except ValueError:
                raise KernelDied from None
            match message:
                case Signal(type="done"):
                    return
                case Answers():
                    self.record.answers = self.earlier_answers | message.values
                    self.record.misnamed = message.misnamed
                    kernel.reply(None)
                case Skipped():
                    outputs.add(message)
                    kernel.reply(None)
                case Signal(type="test_images"):
                    self.record.took_test_images = True
                    kernel.reply(None)
                case Signal(type="data"):
                    kernel.reply(load_data())
                case Request() if interrupted:
                    kernel.reply(KeyboardInterrupt())
                case Request():
                    kernel.reply(self._serve(message, position))
                case _:
                    outputs.add(message)

    def _serve(self, request: Request, position: int) -> object:
        lab = self.record.lab
        if request.settings not in lab.runs and len(lab.runs) >= self.limits.runs:
            self._stop(position, "runs")
            return RuntimeError(self.record.stops[position])
        if request.settings not in lab.runs:
            lab.runs[request.settings] = self.store.run(request.settings, self.deadline)
        run = lab.runs[request.settings]
        return run if request.type == "train" else lab.measure_test(run)

    def _stop(self, position: int, limit: str) -> None:
        self.record.stops[position] = self.limits.explain(limit)
        self.record.limits_met[limit] = getattr(self.limits, limit)


def _cause_of_death(ending: Ending) -> str:
    if ending.status is None or ending.status == -9:  # as a rule, by our own hand
        return _("It killed the kernel or broke its connection to the grader.")
    if ending.status < 0:
        return _("It crashed the kernel ({cause}).", cause=signal.strsignal(-ending.status))
    return _("It made the kernel exit, with code {n}.", n=ending.status)
