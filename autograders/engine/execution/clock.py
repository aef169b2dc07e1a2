"""Time as a process has used it, so that a busy or paused machine changes no grade."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

TICK_SECONDS = 0.1
LONGEST_STALL_SECONDS = 120  # of getting no processor at all, while we ourselves do


class MachineTrouble(Exception):
    """The machine got in the way, so what came of this attempt says nothing about the student."""


class Clock:
    """Counts processor time, and time asleep by choice. Waiting for a processor is not counted."""

    def __init__(self, pid: int) -> None:
        self.pid, self.last_look = pid, time.monotonic()
        self.total = self.stalled = 0.0
        self.processor_seconds: dict[int, float] = {}
        with suppress(psutil.Error):
            self.processor_seconds[pid] = _processor_seconds(psutil.Process(pid))

    @contextmanager
    def on_its_behalf(self) -> Iterator[None]:
        """For work that this thread does while the process waits: its processor time is charged."""
        start, start_here = time.monotonic(), time.thread_time()
        try:
            yield
        finally:
            self.total += time.thread_time() - start_here
            self.last_look += time.monotonic() - start

    def used(self) -> float:
        """Ask at least once a tick: a longer gap is taken for a pause of the whole machine."""
        gap = time.monotonic() - self.last_look
        if gap >= TICK_SECONDS:
            self.last_look += gap
            self._look(min(gap, 2 * TICK_SECONDS))
        return self.total

    def _look(self, gap: float) -> None:
        worked, is_held_back = 0.0, False
        for process in self._family():
            with suppress(psutil.Error):
                seconds = _processor_seconds(process)
                worked += max(seconds - self.processor_seconds.get(process.pid, 0), 0)
                self.processor_seconds[process.pid] = seconds
                is_held_back |= _is_held_back(process)
        self.total += worked if is_held_back else max(worked, gap)
        self.stalled = self.stalled + gap if is_held_back and not worked else 0
        if self.stalled > LONGEST_STALL_SECONDS:
            raise MachineTrouble(f"a process stood still for {LONGEST_STALL_SECONDS:g} s")

    def _family(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            return [process, *process.children(recursive=True)]
        return []


def _is_held_back(process: psutil.Process) -> bool:
    if not psutil.LINUX:  # where a process that sleeps is said to be running too
        return process.status() == psutil.STATUS_STOPPED
    return process.status() not in (psutil.STATUS_SLEEPING, psutil.STATUS_ZOMBIE)


def _processor_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system
