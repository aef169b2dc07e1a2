"""Inside any grading kernel: hands training to the grader, and reports the answers."""

import json
import os
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

from course_lib import Run, Settings, data, lab, language, training
from course_lib.forms import journal
from course_lib.language import _

from . import given_plots, stand_ins
from .functions import Functions
from .reporting import answers_in
from .run_on import RunOn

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

    def request_in_turn(**message: Any) -> Any:
        """For one that adds an output, which has to follow what is already printed."""
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):  # the notebook may have replaced it with anything
                stream.flush()
        return request(**message)

    functions = Functions(briefing["names"], request)

    def report_answers(result: Any) -> None:
        if os.getpid() == owner:
            code = result.info.raw_cell if result else ""
            variables = shell.user_ns | functions.after_cell(shell.user_ns, code)
            found = answers_in(variables, briefing["names"], briefing["answer_items"])
            request(type="answers", **found)

    def report_skipped(**details: Any) -> None:
        if os.getpid() == owner:
            request_in_turn(type="skipped", **details)

    _lay_out(briefing["files"])
    language.RELEASED.update(briefing["translations"])
    journal.this_kernel.runs_from_the_top = True
    _connect_library(request, owner)
    given_plots.install(request_in_turn)
    stand_ins.use_threads_for_process_pools()
    stand_ins.draw_inline_always(shell)
    shell.ast_transformers.append(RunOn(briefing["names"], report_skipped))
    shell.events.register("post_run_cell", report_answers)
    shell.InteractiveTB.set_mode("Minimal")  # a full traceback is slow, and shows our frames


def _connect_library(request: Callable[..., Any], owner: int) -> None:
    """Replaces the lowest functions that train and that open the test set, so all ways are seen."""
    local_split = data._set_test_aside

    def ask(kind: str, settings: Settings | None = None) -> Any:
        if os.getpid() != owner:
            raise PermissionError(_("Another process has no line to the grader."))
        return request(type=kind, settings=settings and vars(settings))

    def fit(settings: Settings, *_watch: Any, **_named: Any) -> Run:
        return ask("train", settings)

    def set_test_aside() -> Any:
        ask("test_images")
        return local_split()

    # Splitting the data here would load scikit-learn, and the test set with it.
    training_data = cache(lambda: ask("data"))
    vars(data).update(_set_test_aside=set_test_aside, _training_data=training_data)
    vars(training).update(fit=fit)
    vars(lab).update(fit=fit, _set_test_aside=set_test_aside)
    vars(lab).update(_open_test_set=lambda run: ask("measure", run.settings))
    sys.meta_path.insert(0, stand_ins.KeepLibrary())


def _lay_out(files: Mapping[str, bytes]) -> None:
    for name, contents in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(contents)
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(Path.cwd()))  # so that the task module is found after a %cd too
    sys.path_importer_cache.pop(sys.path[0], None)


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
