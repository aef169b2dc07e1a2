"""Which value of an answer counts, when a notebook gives it more than one.

Each step is read where it ends. If that loses points, other readings are tried, since the student
may have corrected an answer further down or reused its name too early. Within one reading, all the
criteria of a step see the same value of each answer.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from course_lib.forms.answers import as_yes_or_no

from .evidence import Evidence

MOST_MOMENTS = 12  # that are tried; half from each end of the notebook


@dataclass(frozen=True)
class Reading:
    answers: dict[str, Any] = field(default_factory=dict)
    run_counts: dict[str, int] = field(default_factory=dict)  # by step
    seen_by: dict[str, dict[str, Any]] = field(default_factory=dict)  # earlier answers, by step

    def changed(self, change: "Reading") -> "Reading":
        return Reading(
            self.answers | change.answers,
            self.run_counts | change.run_counts,
            self.seen_by | change.seen_by,
        )

    def answers_for(self, step: str) -> dict[str, Any]:
        return self.answers | self.seen_by.get(step, {})


class Readings:
    def __init__(self, evidence: Evidence, steps: Mapping[str, tuple[str, ...]]) -> None:
        self.moments, self.steps = evidence.moments, steps
        everything = range(len(self.moments))
        self.spans = {step: evidence.steps.get(step, everything) for step in steps}
        self.at_step_ends = Reading()
        self.history: dict[str, list[Any]] = {}  # each answer's values, from its step on
        for step, span in self.spans.items():
            self.at_step_ends.run_counts[step] = self.moments[span[-1]].run_count
            for name in steps[step]:
                self.history[name] = self._values(name, since=span[0])
                for value in self._values(name, since=span[-1])[:1] or self.history[name][-1:]:
                    self.at_step_ends.answers[name] = value

    def both_values_given(self, yes_or_no_answers: Collection[str]) -> dict[str, Any]:
        """The last value of each yes-or-no answer that has had both, for the same question."""
        return {
            name: self.history[name][-1]
            for name in yes_or_no_answers
            if {True, False} <= set(map(as_yes_or_no, self.history.get(name, [])))
            and not self._was_worked_out_anew(name)
        }

    def _was_worked_out_anew(self, name: str) -> bool:
        """After its step, along with other answers, as when the other metric is tried."""
        [step] = [step for step, names in self.steps.items() if name in names]
        then, last = self.moments[self.spans[step][-1]].answers, self.moments[-1].answers
        changed = {each for each, value in then.items() if repr(last.get(each)) != repr(value)}
        return name in changed and len(changed) > 1

    def is_fair(self, reading: Reading, last_only: dict[str, Any]) -> bool:
        """Whether it takes no value that can only have been one guess among several."""
        for name, value in reading.answers.items():
            history = self.history[name]
            if name in last_only:
                allowed = [last_only[name]]
            elif len(set(map(repr, history))) > 2:
                allowed = [self.at_step_ends.answers[name], history[-1]]
            else:
                continue
            if repr(value) not in map(repr, allowed):
                return False
        return True

    def changes(self) -> Iterator[Reading]:
        """To a reading: everything, one step, or one answer, as it stood at another moment."""
        for number in self._turning_points():
            moment = self.moments[number]
            steps = [step for step, span in self.spans.items() if number >= span[0]]
            for group in [steps, *([step] for step in steps)]:
                names = [name for step in group for name in self.steps[step]]
                values = {n: moment.answers[n] for n in names if moment.answers.get(n) is not None}
                yield Reading(values, dict.fromkeys(group, moment.run_count))
                if len(group) == 1:
                    yield from (Reading({name: value}) for name, value in values.items())
        yield from self._as_each_step_found_them()

    def _as_each_step_found_them(self) -> Iterator[Reading]:
        """A name that was reused between two steps is what the second one then worked with."""
        earlier: list[str] = []
        for step, span in self.spans.items():
            found = self.moments[max(span[0] - 1, 0)].answers
            values = {name: found[name] for name in earlier if found.get(name) is not None}
            if any(repr(v) != repr(self.at_step_ends.answers.get(n)) for n, v in values.items()):
                yield Reading(seen_by={step: values})
            earlier += self.steps[step]

    def _values(self, name: str, since: int) -> list[Any]:
        values = (moment.answers.get(name) for moment in self.moments[since:])
        return [value for value in values if value is not None]

    def _turning_points(self) -> list[int]:
        """The last moment of each stretch in which nothing changes, latest first."""
        states = [*map(repr, self.moments), "the end"]
        numbers = [n for n in range(len(self.moments)) if states[n] != states[n + 1]]
        del numbers[MOST_MOMENTS // 2 : -MOST_MOMENTS // 2]
        return numbers[::-1]
