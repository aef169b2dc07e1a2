"""Inside any grading kernel: hands training to the grader, and reports the answers."""

import json
import os
import sys
import threading
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

from course_lib import Run, Settings, data, lab, language
from course_lib.forms.plain import Other, TooLarge, plain

MESSAGE_BYTES = 8_000_000  # the largest message that a kernel may send
REQUEST_PROMPT = "regkit-request:"
OUTPUTS = {"stream", "display_data", "execute_result", "error", "clear_output"}


def encode(message: Mapping[str, Any]) -> bytes:
    """One line of JSON."""
    return json.dumps(message, ensure_ascii=False, default=str).encode(errors="replace") + b"\n"


class Briefing(TypedDict):
    """All that a kernel is told about its job."""

    names: list[str]  # of the variables to report
    files: Mapping[str, bytes]  # those that students have beside the notebook
    translations: Mapping[str, str]
    answer_items: int
    printed_per_cell: int


def install(ask: Callable[[bytes], Any], briefing: Briefing) -> None:
    """`ask` sends one message to the grader and returns its reply."""
    from IPython import get_ipython

    shell: Any = get_ipython()
    owner, one_at_a_time = os.getpid(), threading.Lock()

    def request(**message: Any) -> Any:
        with one_at_a_time:
            reply = ask(encode(message))
        if isinstance(reply, BaseException):
            raise reply
        return reply

    def remote(kind: str, local: Callable[..., Any]) -> Callable[..., Any]:
        def call(*of: Run | Settings) -> Any:
            # A process forked by the student has no line to the grader, just as it has no shared
            # logbook on their own computer.
            if os.getpid() != owner:
                return local(*of)
            settings = vars(getattr(of[0], "settings", of[0])) if of else None
            return request(type=kind, settings=settings)

        return call

    def report_answers(_result: object) -> None:
        if os.getpid() == owner:
            found = {
                name: shell.user_ns[name] for name in briefing["names"] if name in shell.user_ns
            }
            values = {
                name: _answer(value, briefing["answer_items"]) for name, value in found.items()
            }
            request(type="answers", values=values)

    _lay_out(briefing["files"])
    language.RELEASED.update(briefing["translations"])
    lab.current = lab.Lab(remote("train", lab.current.fit), remote("measure", lab.current.measure))
    # Splitting the data would load scikit-learn, and the test set with it.
    data._training_data = cache(remote("data", data._training_data))
    shell.events.register("post_run_cell", report_answers)
    shell.InteractiveTB.set_mode("Minimal")  # a full traceback is slow, and shows our frames


def _lay_out(files: Mapping[str, bytes]) -> None:
    for name, contents in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(contents)
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(Path.cwd()))  # so that the task module is found after a %cd too
    sys.path_importer_cache.pop(sys.path[0], None)


def _answer(value: Any, most: int) -> Any:
    try:
        return _tagged(plain(value, most))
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


def install_over_stdin(briefing: Briefing) -> None:
    """In a stock kernel, requests travel as `input()` prompts."""
    import base64
    import pickle

    from IPython import get_ipython

    shell: Any = get_ipython()

    def ask(message: bytes) -> Any:
        reply = shell.kernel.raw_input(REQUEST_PROMPT + message.decode())
        return pickle.loads(base64.b64decode(reply))

    install(ask, briefing)
