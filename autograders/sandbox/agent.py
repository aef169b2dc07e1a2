"""Inside any grading kernel: hands training to the grader, and reports the answers."""

import gettext
import json
import os
import threading
from collections.abc import Callable, Mapping
from typing import Any

from course_lib import Measurement, Run, Settings, lab, language
from course_lib.forms.plain import Other, TooLarge, plain

MESSAGE_BYTES = 8_000_000  # the largest message that a kernel may send
REQUEST_PROMPT = "regkit-request:"
OUTPUTS = {"stream", "display_data", "execute_result", "error", "clear_output"}


class Messages(gettext.NullTranslations):
    def __init__(self, translations: Mapping[str, str]) -> None:
        super().__init__()
        self.translations = translations

    def gettext(self, message: str) -> str:
        return self.translations.get(message, message)


def encode(message: Mapping[str, Any]) -> bytes:
    """One line of JSON."""
    return json.dumps(message, ensure_ascii=False, default=str).encode(errors="replace") + b"\n"


def install(ask: Callable[[bytes], Any], names: list[str], translations: Mapping[str, str]) -> None:
    """`ask` sends one message to the grader and returns its reply."""
    from IPython import get_ipython

    shell: Any = get_ipython()
    owner, local, one_at_a_time = os.getpid(), lab.Lab(), threading.Lock()

    def request(**message: Any) -> Any:
        with one_at_a_time:
            reply = ask(encode(message))
        if isinstance(reply, BaseException):
            raise reply
        return reply

    # A process forked by the student has no line to the grader, just as it has no shared logbook
    # on their own computer.
    def fit(settings: Settings) -> Run:
        if os.getpid() != owner:
            return local.fit(settings)
        return request(type="train", settings=vars(settings))

    def measure(run: Run) -> Measurement:
        if os.getpid() != owner:
            return local.measure(run)
        return request(type="measure", settings=vars(run.settings))

    def report_answers(_result: object) -> None:
        if os.getpid() == owner:
            found = shell.user_ns
            request(type="answers", values={n: _answer(found[n]) for n in names if n in found})

    language.catalogue = Messages(translations)
    lab.current = lab.Lab(fit, measure)
    shell.events.register("post_run_cell", report_answers)
    shell.InteractiveTB.set_mode("Minimal")  # a full traceback is slow, and shows our frames


def _answer(value: Any) -> Any:
    try:
        return _tagged(plain(value))
    except Exception:  # one odd object must not hide the other answers
        return _tagged(Other("?"))


def _tagged(value: Any) -> Any:
    match value:
        case list():
            return [_tagged(item) for item in value]
        case tuple():
            return {"items": [_tagged(item) for item in value]}
        case Settings():
            return {"settings": vars(value)}
        case Other(kind):
            return {"kind": kind}
        case TooLarge():
            return {"too_large": True}
    return value


def install_over_stdin(names: list[str], translations: Mapping[str, str]) -> None:
    """In a stock kernel, requests travel as `input()` prompts."""
    import base64
    import pickle

    from IPython import get_ipython

    shell: Any = get_ipython()

    def ask(message: bytes) -> Any:
        reply = shell.kernel.raw_input(REQUEST_PROMPT + message.decode())
        return pickle.loads(base64.b64decode(reply))

    install(ask, names, translations)
