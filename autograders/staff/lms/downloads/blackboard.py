"""Blackboard's zip: `<title>_<username>_attempt_<time>_<file>`, each attempt with a receipt."""

import re
import unicodedata

from bs4 import UnicodeDammit
from dateutil import parser

from .download import NOT_A_FILE, Download
from .entries import Entry

# The word before the time is "attempt" in the language of whoever downloaded it.
FILE = re.compile(r"(.+?)_[^\W\d_][^\d_]*_(\d{4}(?:-\d\d){5})(?:_(.+)|\.txt)")
PERSON = re.compile(r"\s*[^:\n]+: *(.*?) *\(([^()]+)\)\s*$", re.MULTILINE)


def is_named_by_it(entry: Entry) -> bool:
    return bool(FILE.fullmatch(entry.base_name))


def read(entries: list[Entry]) -> Download:
    download = Download("blackboard")
    named = {entry: FILE.fullmatch(entry.base_name) for entry in entries}
    receipts = {
        (found[1], found[2]): _text_of(entry)
        for entry, found in named.items()
        if found and not found[3]
    }
    # Titles and usernames may both hold underscores. Any one receipt shows where the title ends.
    people = {key: who for key, text in receipts.items() if (who := PERSON.match(text))}
    titles = {
        prefix.removesuffix(who[2])
        for (prefix, _when), who in people.items()
        if prefix.endswith(who[2])
    }
    with_files = {(found[1], found[2]) for found in named.values() if found and found[3]}
    for entry, found in named.items():
        if not found:
            download.leave(entry, "it names no student")
            continue
        prefix, when, file = found.groups()
        title = next((title for title in titles if prefix.startswith(title)), None)
        username = prefix.removeprefix(title) if title else prefix.partition("_")[2]
        if not file and (prefix, when) in with_files:
            continue
        if title is None and prefix.count("_") != 1:
            download.leave(entry, "with no receipt, its username cannot be told from its title")
        elif not file:
            download.leave(entry, NOT_A_FILE, username)
        else:
            hand_in = download.add(username, when, file, entry)
            hand_in.order = int(when.replace("-", ""))
            hand_in.name = who[1] if (who := people.get((prefix, when))) else ""
            hand_in.time = _receipt_time(receipts.get((prefix, when), "")) or (
                f"{when[:10]} {when[11:].replace('-', ':')}"
            )
    return download


def _text_of(receipt: Entry) -> str:
    text = UnicodeDammit(receipt.read(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    # Dates may have no-break spaces in them.
    return "\n".join(unicodedata.normalize("NFKC", (text or "")[:4096]).splitlines())


def _receipt_time(receipt: str) -> str | None:
    """Unlike the file's name, an English receipt says which zone its time is in."""
    line = "".join(receipt.strip().splitlines()[2:3])  # further down is what the student typed
    found = re.match(r"Date Submitted: *(.+?)(?: o'clock)? ((?![AP]M)[A-Z]{3,5})\s*$", line)
    try:
        return found and f"{parser.parse(found[1]):%Y-%m-%d %H:%M:%S} {found[2]}"
    except (ValueError, OverflowError):
        return None
