"""`work.call`: a student's function, tried in a second kernel under the same limits.

That kernel starts with the first call, and runs the notebook again. So what a function trains or
prints is no part of the notebook's record.
"""

from collections.abc import Callable, Collection, Mapping

from autograders.checks.graded_work import Call
from autograders.engine.limits import Limits
from autograders.sandbox.functions import HOOK, checksum
from course_lib.forms.functions import Outcome

from .clock import MachineTrouble
from .kernels import Kernel
from .messages import Message, Returned, Signal
from .outputs import Outputs
from .record import Record
from .runner import Execution
from .store import RunStore


class Calls(Execution):
    """Each call is one more cell. Limits met and statements skipped are added to `first_run`."""

    call: Call
    returned: Returned | None

    def __init__(
        self,
        start_kernel: Callable[[], Kernel],
        store: RunStore,
        limits: Limits,
        first_run: Record,
        cells: Mapping[int, str],
        given: Collection[int],
    ) -> None:
        super().__init__(start_kernel, store, limits, draw=lambda *_plot: [])
        self.first_run, self.given = first_run, given
        self.cells = {p: cells[p] for p in first_run.outputs if p not in first_run.stops}
        self.position = max(cells, default=0)

    def outcome_of(self, call: Call) -> Outcome:
        self.call, self.returned = call, None
        self.position += 1
        if not self.has_kernel and self.seconds_left > 0:
            self.run(self.cells, self.given)
        if self.has_kernel:
            self.survives({self.position: f"{HOOK}()"})
            self._note_skipped_statements()
        if self.record.trouble:
            raise MachineTrouble(next(iter(self.record.trouble.values())))
        self.first_run.limits_met |= self.record.limits_met
        if self.returned:
            return Outcome(self.returned.value, self.returned.error, self.returned.borrowed)
        if self.record.stops:
            return Outcome(stop=self.record.stops[max(self.record.stops)])
        raise RuntimeError(f"`{call.name}` could not be called: {self._outputs.error}")

    def on_other(self, message: Message, outputs: Outputs) -> None:
        match message:
            case Signal(type="call") if max(self.record.outputs) == self.position:
                self.kernel.reply((self.call.name, self.call.function, self.call.arguments))
            case Returned() if max(self.record.outputs) == self.position:
                self.returned = message
                self.kernel.reply(None)
            case _:
                outputs.add(message)

    @property
    def _outputs(self) -> Outputs:
        return self.record.outputs[self.position]

    def _note_skipped_statements(self) -> None:
        for position, code in self.cells.items():
            if checksum(code) == self.call.function.cell:
                known = self.first_run.outputs[position].skipped
                known += [each for each in self._outputs.skipped if each not in known]
