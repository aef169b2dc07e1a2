"""Writing files so that an interruption leaves the old one or the new one, never half of each."""

import hashlib
import io
import os
import shutil
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from .refusal import Refusal


def write_whole(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:100]}.{os.getpid()}.part")
    try:
        draft.unlink(missing_ok=True)  # whatever it is, it is not written through
        draft.write_bytes(data)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def zipped(files: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def unzipped(path: Path) -> dict[str, bytes]:
    """Only for the zips that `zipped` made."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except (zipfile.BadZipFile, zlib.error):
        raise Refusal(f"{path} is damaged; restore it from your own copy, or remove it.") from None


def move(old: Path, new: Path) -> None:
    """A folder. If `new` is there already, what is in `old` joins it."""
    if not old.exists():
        return
    if new.exists():
        for child in list(old.iterdir()):
            if child.is_dir():
                move(child, new / child.name)
            else:
                child.replace(new / child.name)
    else:
        new.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(old, new)
    for emptied in (old, old.parent):
        with suppress(OSError):
            emptied.rmdir()


def digest(*parts: object) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else repr(part).encode()
        hasher.update(b"%d:" % len(data))
        hasher.update(data)
    return hasher.hexdigest()
