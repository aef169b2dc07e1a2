"""Serves the marking page, on loopback and behind a token."""

import os
import secrets
import signal
import socket
import sqlite3
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import waitress
from flask import Flask, Response, request, send_from_directory
from pydantic import BaseModel, Field, ValidationError

from autograders.staff.course.permissions import group_access
from autograders.staff.gradebook.backups import back_up
from autograders.staff.gradebook.standings import Item
from autograders.staff.pages.links import HOST, USUAL_PORT
from autograders.staff.pages.rendering import TEMPLATES
from autograders.staff.refusal import Refusal
from autograders.staff.terminal import say

from .answers import Conflict
from .claims import Marker
from .desk import Desk
from .questions import Marking
from .reviews import Ruling

BACKUP_SECONDS = 600
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "style-src-attr 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


class Call(BaseModel):
    """What the page sends with every request."""

    marker: str = Field(max_length=100)
    page: str = Field(max_length=64)
    queue: str = ""
    start: str = ""  # the answer or the student on the screen
    move: Literal["stay", "next", "previous", "open"] = "open"


class ItemChange(BaseModel):
    old: Item | None = None
    new: Item


def create_app(desk: Desk, token: str, default_marker: str) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 1_000_000

    def call() -> tuple[Marker, Call]:
        sent = Call.model_validate(request.json)
        return Marker(" ".join(sent.marker.split()) or default_marker, sent.page), sent

    @app.before_request
    def require_token() -> Any:
        # In a header and not a cookie, which would go to every other port of this machine too.
        given = request.headers.get("Authorization", "").encode()
        is_public = request.endpoint in ("page", "style", "static")  # nothing of the course
        if not is_public and not secrets.compare_digest(given, f"Bearer {token}".encode()):
            return {"error": "Open the whole address that `regkit mark` last printed."}, 403
        return None

    @app.after_request
    def add_policy(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = POLICY
        response.headers["Cache-Control"] = "no-store"
        response.headers["Referrer-Policy"] = "no-referrer"
        return response

    @app.errorhandler(Refusal)
    @app.errorhandler(OSError)
    def refuse(error: Exception) -> Any:
        return {"error": str(error)}, 409 if isinstance(error, Conflict) else 400

    @app.errorhandler(ValidationError)
    def refuse_malformed(error: ValidationError) -> Any:
        fault = error.errors()[0]
        return {"error": f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}."}, 400

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/notebook.css")
    def style() -> Response:
        return send_from_directory(TEMPLATES, "notebook.css")

    @app.post("/api/overview")
    def overview() -> Any:
        return desk.overview() | {"marker": default_marker}

    @app.post("/api/show")
    def show() -> Any:
        marker, sent = call()
        return desk.show(marker, sent.queue, sent.start, sent.move)

    @app.post("/api/mark")
    def mark() -> Any:
        marker, sent = call()
        return desk.mark(marker, sent.queue, Marking.model_validate(request.json))

    @app.post("/api/item")
    def change_item() -> Any:
        marker, sent = call()
        change = ItemChange.model_validate(request.json)
        return desk.change_item(marker, sent.queue, sent.start, change.old, change.new)

    @app.post("/api/rule")
    def rule() -> Any:
        marker, sent = call()
        return desk.rule(marker, sent.queue, sent.start, Ruling.model_validate(request.json))

    @app.post("/api/undo")
    def undo() -> Any:
        marker, _sent = call()
        return desk.undo(marker)

    @app.post("/api/notebook")
    def notebook() -> Any:
        _marker, sent = call()
        return desk.notebook(sent.queue, sent.start)

    return app


def serve(desk: Desk, marker: str, port: int | None, open_browser: bool) -> None:
    """Until it is interrupted."""
    token = secrets.token_urlsafe(24)
    with _listening(port) as listener, group_access(desk.course), _backed_up(desk):
        port = listener.getsockname()[1]
        server = waitress.create_server(create_app(desk, token, marker), sockets=[listener])
        for stop in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(stop, signal.default_int_handler)
        address = f"http://{HOST}:{port}/#{token}"
        say(f"Marking as {marker} at {address}")
        say(f"From another computer, first run: ssh -N -L {port}:{HOST}:{port} THIS-MACHINE")
        if port != USUAL_PORT:
            say(f"The report's links lead to port {USUAL_PORT}, and not to this page.")
        say("Each mark is saved as it is given. Ctrl-C stops.")
        with tempfile.TemporaryDirectory() as private:
            if open_browser:
                _open(address, Path(private))
            server.run()


def _listening(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:  # a colleague may be marking too
            return socket.create_server((HOST, 0))
        raise Refusal(f"Port {port} cannot be used ({os.strerror(error.errno or 0)}).") from None


def _open(address: str, private: Path) -> None:
    """Through a file, since other users can read a browser's command line."""
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
        return  # a text browser would take over the terminal
    path = private / "regkit-mark.html"
    path.write_text(f'<meta http-equiv="refresh" content="0; url={address}">', "utf-8")
    threading.Thread(target=webbrowser.open, args=[path.as_uri()], daemon=True).start()


@contextmanager
def _backed_up(desk: Desk) -> Iterator[None]:
    """Now and then while marks are given, and at the end."""
    stopping = threading.Event()

    def keep_backing_up() -> None:
        is_last = False
        while not is_last:
            is_last = stopping.wait(BACKUP_SECONDS)
            if desk.has_changes:
                desk.has_changes = False
                try:
                    back_up(desk.course)
                except (OSError, sqlite3.Error) as error:
                    desk.has_changes = True
                    say(f"The gradebook could not be backed up: {error}", stderr=True)

    thread = threading.Thread(target=keep_backing_up)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()
