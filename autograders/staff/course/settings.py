"""The `c.Regkit` and `c.Limits` settings of a course's config."""

import difflib
from collections.abc import Collection, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from packaging.requirements import Requirement
from pydantic import BaseModel, Field, ValidationError, field_validator
from traitlets.config import Config, PyFileConfigLoader

from autograders.engine.limits import Limits
from autograders.staff.refusal import Refusal

CONFIG_FILE = "nbgrader_config.py"
ORIGINALS_FILE = ".regkit-originals.zip"  # the content as the kit gave it, to tell edits by
UNFINISHED_UPGRADE = ".regkit-upgrade.zip"  # the files that an upgrade has yet to put in place


class CourseSettings(BaseModel, extra="forbid"):
    language: str = "en"
    timezone: str = ""
    unconfined: bool = False
    container: bool = False
    container_program: str = ""  # docker or podman; by default, whichever is running
    container_base: str = ""  # the image to build on, in place of Python's official one
    extra_packages: list[str] = []  # for the container and Gradescope, beyond the kit's own
    run_store_mb: float = Field(default=500, ge=0)
    cache_folder: Path = Path(".regkit")  # holds the run store; relative to the course folder
    lock_seconds: float = Field(default=30, ge=0)  # how long to wait for a busy gradebook
    formgrader_url: str = "http://localhost:8888/formgrader"

    @field_validator("extra_packages")
    @classmethod
    def _as_pip_takes_them(cls, lines: list[str]) -> list[str]:
        return [str(Requirement(line)) for line in lines]

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            return name and ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{name!r} is not a zone name such as America/Sao_Paulo") from None


def require_course_folder(folder: Path) -> None:
    if not (folder / CONFIG_FILE).is_file():
        raise Refusal(
            f"{folder} is not a course folder (it has no {CONFIG_FILE}); "
            "go to one, or make one with `regkit init DIR`."
        )


def load_config(folder: Path) -> Config:
    require_course_folder(folder)
    try:
        return PyFileConfigLoader(CONFIG_FILE, str(folder)).load_config()
    except (Exception, SystemExit) as error:
        raise Refusal(f"{folder / CONFIG_FILE} cannot be loaded: {error!r}.") from error


def require_known_names(config: Config, sections: Mapping[str, Collection[str]]) -> None:
    """A misspelt setting would be ignored, and a late penalty or a limit would vanish with it."""
    for section, settings in config.items():
        if section in sections:
            if not isinstance(settings, Config):
                raise Refusal(f"c.{section} holds settings, and cannot be set itself.")
            for name in settings.keys() - set(sections[section]):
                near = _nearest(name, sections[section], cutoff=0.6)
                hint = (
                    f"did you mean {near}?"
                    if near
                    else f"there are {', '.join(sections[section])}."
                )
                raise Refusal(f"There is no setting c.{section}.{name}; {hint}")
        elif settings and (near := _nearest(section, sections, cutoff=0.8)):
            raise Refusal(f"There is no section c.{section}; did you mean c.{near}?")


def course_settings(given: dict[str, Any]) -> CourseSettings:
    try:
        return CourseSettings(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise Refusal(f"The setting c.Regkit.{fault['loc'][0]} is wrong: {fault['msg']}.") from None


def limits(given: dict[str, Any]) -> Limits:
    kinds = {field.name: field.type for field in fields(Limits)}
    for name, value in given.items():
        if type(value) not in (int, kinds[name]) or not 0 < value < 1e9:
            number = "whole number" if kinds[name] is int else "number"
            raise Refusal(f"The limit {name} must be a positive {number}, not {value!r}.")
    return Limits(**given)


def _nearest(name: str, known: Collection[str], cutoff: float) -> str | None:
    by_lower_case = {each.lower(): each for each in known}
    close = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[close[0]] if close else None
