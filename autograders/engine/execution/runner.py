"""Runs a notebook's cells, answers their calls to `train` and `measure_test`, keeps the record."""

import signal
from collections.abc import Callable, Collection, Mapping
from typing import Any

from autograders.engine.limits import MB, Limits
from autograders.sandbox.given_plots import with_plot_handed_over
from course_lib import load_data
from course_lib.lab import Lab
from course_lib.language import _

from .clock import TICK_SECONDS, Clock, MachineTrouble
from .kernels import Ending, Kernel, KernelDied, KernelGarbled
from .messages import Answers, Error, Message, Plot, Request, Signal, Skipped, parse
from .outputs import Outputs
from .pictures import Draw
from .record import Moment, Record
from .store import RunStore, StillTraining

GRACE_SECONDS = 2  # for an interrupted cell to end
MOST_KERNELS = 4
MOST_ANSWER_BYTES = 20 * MB  # over the whole notebook; honest ones come to a few thousand
SENT_FROM_OUTSIDE = (-1, -2, -9, -15)  # SIGHUP, SIGINT, SIGKILL, SIGTERM


class OutOfTime(Exception):
    pass


class Execution:
    """When a cell takes its kernel down, a new kernel replays the others and carries on."""

    kernel: Kernel
    clock: Clock

    def __init__(
        self, start_kernel: Callable[[], Kernel], store: RunStore, limits: Limits, draw: Draw
    ) -> None:
        self.start_kernel, self.store, self.limits, self.draw = start_kernel, store, limits, draw
        self.record = Record(Lab())
        self.has_kernel = False
        self.seconds_left = limits.notebook_seconds  # when the kernel in hand started
        self.earlier_answers: dict[str, Any] = {}
        self.output_spent = self.answer_bytes = 0
        self.plot: str | None = None  # that the cell in hand may ask us to draw

    def run(self, cells: Mapping[int, str], given: Collection[int]) -> Record:
        """`cells` has the code by position; `given` says which of them are the instructor's."""
        for _kernel in range(MOST_KERNELS):
            if self.survives(cells, given) or self.seconds_left <= 0:
                break
        return self.record

    def survives(self, cells: Mapping[int, str], given: Collection[int] = ()) -> bool:
        """Runs them in the kernel in hand, or else in a new one. Says whether that is left."""
        if not self.has_kernel:
            try:
                self.kernel, self.has_kernel = self.start_kernel(), True
            except KernelDied:
                raise MachineTrouble("the kernel died as it started") from None
            self.clock = Clock(self.kernel.pid)
        fatal, has_died = self._first_fatal_cell(cells, given)
        if fatal is None:
            return True
        self._explain_ending(fatal, self.close(), has_died)
        self.earlier_answers = self.record.answers
        self.seconds_left -= self.clock.total
        if self.seconds_left <= 0:
            self._stop(fatal, "notebook_seconds")
        return False

    def close(self) -> Ending:
        had_kernel, self.has_kernel = self.has_kernel, False
        ending = self.kernel.close() if had_kernel else Ending()
        if ending.is_disk_full:
            raise MachineTrouble("the temporary disk is full")
        return ending

    def _first_fatal_cell(
        self, cells: Mapping[int, str], given: Collection[int]
    ) -> tuple[int | None, bool]:
        """Its position, and whether the kernel died there without our ending it."""
        for position, code in cells.items():
            if position in self.record.stops:
                continue
            code, self.plot = with_plot_handed_over(code) if position in given else (code, None)
            outputs = Outputs(self.limits, self.output_spent)
            is_replay = self.record.outputs.setdefault(position, outputs) is not outputs
            try:
                self._run_cell(position, code, outputs)
            except (KernelDied, KernelGarbled, OutOfTime) as ending:
                return position, isinstance(ending, KernelDied)
            finally:
                if not is_replay:
                    self.output_spent += outputs.spent
                    moment = Moment(self.record.answers, len(self.record.lab.runs))
                    self.record.moments[position] = moment
            if outputs.error and self._is_fatal(position, outputs.error):
                return position, False
        return None, False

    def _is_fatal(self, position: int, error: Error) -> bool:
        """Whether what the cell left behind would starve the later ones."""
        if error.evalue.startswith("[Errno 27]"):  # file too large
            self._stop(position, "disk_mb")
            return True
        if error.ename.endswith("MemoryError"):
            self._stop(position, "memory_mb")
            return True
        if error.evalue.startswith(("[Errno 28]", "[Errno 122]")):
            self.record.trouble[position] = "the temporary disk was full"
        elif error.ename == "KeyboardInterrupt" and position not in self.record.stops:
            self.record.trouble[position] = "the kernel was interrupted, and not by the grader"
        return False

    def _explain_ending(self, position: int, ending: Ending, has_died: bool) -> None:
        if ending.limit:
            self._stop(position, ending.limit)
        elif has_died and ending.status in SENT_FROM_OUTSIDE:
            self.record.trouble[position] = "the kernel was killed, and not by the grader"
        self.record.stops.setdefault(position, _cause_of_death(ending))

    def _run_cell(self, position: int, code: str, outputs: Outputs) -> None:
        until = min(self.clock.used() + self.limits.cell_seconds, self.seconds_left)
        self.kernel.execute(code)
        try:
            self._converse(position, outputs, until, interrupted=False)
        except (OutOfTime, StillTraining) as timeout:
            self._stop(position, "cell_seconds")
            if isinstance(timeout, StillTraining):  # the cell is waiting for our reply
                self.kernel.reply(KeyboardInterrupt())
            else:
                self.kernel.interrupt()
            self._converse(position, outputs, self.clock.used() + GRACE_SECONDS, interrupted=True)
            if self.clock.used() >= self.seconds_left:
                raise OutOfTime from None

    def _converse(self, position: int, outputs: Outputs, until: float, interrupted: bool) -> None:
        while self.clock.used() < until:
            if (line := self.kernel.receive(TICK_SECONDS)) is None:
                continue
            try:
                message = parse(line)
            except ValueError:
                raise KernelGarbled from None
            match message:
                case Signal(type="done"):
                    return
                case Answers():
                    self._take_answers(message, len(line))
                    self.kernel.reply(None)
                case Skipped():
                    outputs.add(message)
                    self.kernel.reply(None)
                case Signal(type="test_images"):
                    self.record.took_test_images = True
                    self.kernel.reply(None)
                case Signal(type="data"):
                    self.kernel.reply(load_data())
                case Plot():
                    self.kernel.reply(self._draw(message, outputs))
                case Request() if interrupted:
                    self.kernel.reply(KeyboardInterrupt())
                case Request():
                    with self.clock.on_its_behalf():
                        reply = self._serve(message, position, until - self.clock.total)
                    self.kernel.reply(reply)
                case _:
                    self.on_other(message, outputs)
        raise OutOfTime

    def on_other(self, message: Message, outputs: Outputs) -> None:
        outputs.add(message)

    def _take_answers(self, message: Answers, size: int) -> None:
        answers = self.earlier_answers | message.values
        if repr(answers) != repr(self.record.answers):  # otherwise the moments share one copy
            self.answer_bytes += size
            if self.answer_bytes > MOST_ANSWER_BYTES:
                raise KernelGarbled
            self.record.answers = answers
        self.record.misnamed = message.misnamed

    def _serve(self, request: Request, position: int, seconds: float) -> object:
        lab = self.record.lab
        if request.settings not in lab.runs:
            if len(lab.runs) >= self.limits.runs:
                self._stop(position, "runs")
                return RuntimeError(self.record.stops[position])
            lab.runs[request.settings] = self.store.run(request.settings, seconds)
        run = lab.runs[request.settings]
        return run if request.type == "train" else lab.measure_test(run)

    def _draw(self, plot: Plot, outputs: Outputs) -> bool:
        name, self.plot = self.plot, None
        with self.clock.on_its_behalf():
            drawn = self.draw(name, plot, self.record.lab.runs) if name else None
        for output in drawn or []:
            outputs.add(output)
        return drawn is not None

    def _stop(self, position: int, limit: str) -> None:
        self.record.stops[position] = self.limits.explain(limit)
        self.record.limits_met[limit] = getattr(self.limits, limit)


def _cause_of_death(ending: Ending) -> str:
    if ending.status is None or ending.status == -9:  # as a rule, by our own hand
        return _("It killed the kernel or broke its connection to the grader.")
    if ending.status < 0:
        return _("It crashed the kernel ({cause}).", cause=signal.strsignal(-ending.status))
    return _("It made the kernel exit, with code {n}.", n=ending.status)
