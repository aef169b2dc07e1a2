"""One cell's outputs, kept within the limits as they arrive."""

import re
from dataclasses import dataclass, field

from autograders.engine.limits import MB, Limits

from .messages import Display, Error, Message, Signal, Skipped, Stream

OVERHEAD = 200  # what an output weighs in the file, however empty
MOST_SKIPPED = 200  # statements in one cell
KINDS = ("image/png", "image/jpeg", "image/svg+xml", "text/html", "text/markdown", "text/latex")


@dataclass
class Outputs:
    limits: Limits
    spent_before: int = 0  # by the notebook's earlier cells
    kept: list[Stream | Display | Error | Skipped] = field(default_factory=list)
    spent: int = 0
    printed: int = 0
    limits_met: set[str] = field(default_factory=set)
    error: Error | None = None
    skipped: list[Skipped] = field(default_factory=list)

    def add(self, message: Message) -> None:
        match message:
            case Stream(text=text):
                room = max(self.limits.printed_per_cell - self.printed, 0)
                self.printed += len(text)
                if len(text) > room:
                    self.limits_met.add("printed_per_cell")
                if room:
                    self._add_text(message.model_copy(update={"text": text[:room]}))
            case Display(data=data):
                texts = {kind: data[kind] for kind in data if isinstance(data[kind], str)}
                best = [kind for kind in KINDS if kind in texts][:1]
                shown = {kind: texts[kind] for kind in [*best, "text/plain"] if kind in texts}
                if self._fits("".join(shown.values()), OVERHEAD):
                    self.kept.append(Display(type=message.type, data=shown))
            case Error(ename=name, evalue=value):
                value = re.sub(r"\(\d+\.py, (line \d+)\)$", r"(\1)", value[:1000])  # a made-up file
                self.error = Error(type="error", ename=name[:100], evalue=value)
                if self._fits(self.error.evalue, OVERHEAD):
                    self.kept.append(self.error)
            case Skipped():
                if len(self.skipped) < MOST_SKIPPED:
                    self.skipped.append(message)
                if not message.is_consequence and self._fits(message.error, OVERHEAD):
                    self.kept.append(message)
            case Signal(type="clear_output"):
                self.kept, self.spent = [], 0
            case Signal(type="dropped"):
                self.limits_met.add("output_mb")

    def _add_text(self, stream: Stream) -> None:
        last = self.kept[-1] if self.kept else None
        if isinstance(last, Stream) and last.name == stream.name:
            if self._fits(stream.text):
                last.text += stream.text
        elif self._fits(stream.text, OVERHEAD):
            self.kept.append(stream)

    def _fits(self, text: str, overhead: int = 0) -> bool:
        size = len(text.encode()) + overhead
        if self.spent_before + self.spent + size > self.limits.output_mb * MB:
            self.limits_met.add("output_mb")
            return False
        self.spent += size
        return True
