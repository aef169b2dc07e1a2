"""Names a file that was handed in for a notebook, and says what to send."""

import re
from pathlib import PurePosixPath

from course_lib.language import _

SHORTCUTS = (".url", ".webloc", ".desktop", ".lnk", ".gdoc")
PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8")
LONGEST_LINK_NOTE = 1000  # bytes; a longer text is more than a link with a greeting


def what_it_is(name: str, data: bytes) -> str | None:
    """For a file that is not JSON. None if it looks like a notebook that was cut short."""
    suffix, start = PurePosixPath(name.lower()).suffix, data[:1000].lower()
    if b"\n<<<<<<< " in b"\n" + data and b"\n>>>>>>> " in data:
        return _(
            "`{name}` has git's conflict markers in it. Resolve the merge, check that the notebook "
            "opens, and send it again.",
            name=name,
        )
    if b'"cells"' in start or b'"nbformat"' in start:
        return None
    if suffix in SHORTCUTS or (len(data) <= LONGEST_LINK_NOTE and re.search(rb"https?://", start)):
        return _(
            "`{name}` is a link to the work. Download the notebook, and send the .ipynb file.",
            name=name,
        )
    if suffix == ".py":
        return _("`{name}` is a Python script. Send the notebook's .ipynb file.", name=name)
    if suffix in (".html", ".htm") or b"<html" in start or b"<!doctype html" in start:
        return _("`{name}` is a web page. Send the notebook's .ipynb file.", name=name)
    if data.startswith(b"%PDF"):
        return _("`{name}` is a PDF. Send the notebook's .ipynb file.", name=name)
    if data.startswith(PICTURES):
        return _("`{name}` is a picture. Send the notebook's .ipynb file.", name=name)
    if suffix not in (".ipynb", ".json"):
        return _("`{name}` is not a notebook. Send the notebook's .ipynb file.", name=name)
    return None
