"""A course folder: its settings, its assignments, and the jobs that grade them."""

import difflib
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from zoneinfo import ZoneInfo

from nbgrader.coursedir import CourseDirectory
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from traitlets import TraitError
from traitlets.config import Config

from autograders.engine.assignment import AssignmentSpec
from autograders.engine.job import Job
from autograders.engine.limits import Limits
from autograders.engine.notebook.reading import Ungradable
from autograders.engine.version import code_digest
from autograders.engine.worker import WorkerConfig
from autograders.staff.files import digest
from autograders.staff.refusal import Refusal

from . import catalogues, settings
from .source import Source, read_source

# The sections of the config that decide grades, each with its settings.
SECTIONS = {
    "Regkit": list(settings.CourseSettings.model_fields),
    "Limits": list(vars(Limits())),
    "DailyPenalty": ["percent", *LateSubmissionPlugin.class_trait_names(config=True)],
    **{
        section.__name__: section.class_trait_names(config=True)
        for section in (CourseDirectory, AssignLatePenalties, LateSubmissionPlugin)
    },
}


class Course:
    def __init__(self, config: Config, folders: CourseDirectory | None = None) -> None:
        settings.require_known_names(config, SECTIONS)
        self.config = config
        try:
            self.folders = folders or CourseDirectory(config=config)
        except (TraitError, TypeError) as error:
            raise Refusal(f"A setting of c.CourseDirectory is wrong: {error}") from None
        self.root = Path(self.folders.root)
        self.settings = settings.course_settings(dict(config.Regkit))
        self.limits = settings.limits(dict(config.Limits))
        self.zone = ZoneInfo(self.settings.timezone or "UTC")
        self.locale = catalogues.locale_of(self.settings.language)
        self.source_folder = self.root / self.folders.source_directory
        self.translations = catalogues.course_messages(self.locale, self.source_folder)

    @classmethod
    def at(cls, folder: Path) -> "Course":
        return cls(settings.load_config(folder.resolve()))

    @property
    def id(self) -> str:
        return self.folders.course_id or "default_course"

    @property
    def gradebook_file(self) -> Path | None:
        """None if the config names a database server."""
        scheme, _separator, path = self.folders.db_url.partition(":///")
        return self.root / path if scheme.startswith("sqlite") else None

    def path(self, step: str, student: str, assignment: str) -> Path:
        """`step` is one of nbgrader's folders: submitted, autograded, feedback or release."""
        name = getattr(self.folders, f"{step}_directory")
        return Path(self.folders.format_path(name, student, assignment))

    def autograded_notebook(self, student: str, assignment: str) -> Path:
        return self.path("autograded", student, assignment) / f"{assignment}.ipynb"

    def transcript(self, student: str, assignment: str) -> Path:
        return self.path("autograded", student, assignment) / "transcript.json"

    def feedback_page(self, student: str, assignment: str) -> Path:
        return self.path("feedback", student, assignment) / f"{assignment}.html"

    def attempts(self, student: str, assignment: str) -> Path:
        return self.root / "attempts" / student / assignment

    @property
    def sources(self) -> dict[str, Source]:
        """The assignments that can be used."""
        return {name: read for name, read in self._read_all.items() if isinstance(read, Source)}

    @property
    def held_up(self) -> dict[str, Refusal]:
        """The others, such as a draft, each with what is wrong with it."""
        return {name: read for name, read in self._read_all.items() if isinstance(read, Refusal)}

    def spec(self, assignment: str) -> AssignmentSpec:
        return self.sources[assignment].spec

    def select(self, names: Sequence[str] | None) -> list[str]:
        """The assignments named, or all that can be used."""
        if not names and not self.sources:
            raise next(iter(self.held_up.values()))
        chosen = [Path(name).name.removesuffix(".ipynb") for name in names or self.sources]
        for name in chosen:
            if name in self.held_up:
                raise self.held_up[name]
            if name not in self.sources:
                close = difflib.get_close_matches(name, self.sources, n=1)
                hint = f"did you mean {close[0]}?" if close else f"try {', '.join(self.sources)}."
                raise Refusal(f"There is no assignment {name!r}; {hint}")
        return list(dict.fromkeys(chosen))

    def worker_config(self, confined: bool, remote: bool = False) -> WorkerConfig:
        steps = ("source", "submitted", "autograded", "feedback")
        private = [self.root / getattr(self.folders, f"{step}_directory") for step in steps]
        private += [self.root, self.gradebook_file or self.root, self.root / "autograders"]
        cache = None if remote else self.root / self.settings.cache_folder
        return WorkerConfig(confined, tuple(private), cache, self.settings.run_store_mb)

    def job(self, assignment: str, files: Mapping[str, bytes | Ungradable]) -> Job:
        source = self.sources[assignment]
        return Job(
            files=files,
            spec=source.spec,
            fingerprints=self._fingerprints,
            content=source.content,
            limits=self.limits,
            translations=source.translations,
            student_translations=source.student_translations,
        )

    def checks_digest(self, assignment: str) -> str:
        """Changes with the course's own rules for this assignment."""
        spec = self.spec(assignment)
        given_code = [c.source for c in spec.cells if c.kind == "code" and not c.is_students]
        return digest(self.sources[assignment].content, spec.files, spec.points, given_code)

    def wording_digest(self, assignment: str) -> str:
        source = self.sources[assignment]
        return digest(source.spec.cells, source.translations)

    @cached_property
    def kit_digest(self) -> str:
        return digest(code_digest(), *map(version, ("numpy", "scipy", "scikit-learn")))

    @cached_property
    def _fingerprints(self) -> dict[str, frozenset[str]]:
        return {name: source.spec.fingerprints for name, source in self.sources.items()}

    @cached_property
    def _read_all(self) -> dict[str, Source | Refusal]:
        folders = sorted({path.parent for path in self.source_folder.glob("[!.]*/*.ipynb")})
        if not folders:
            raise Refusal(f"{self.source_folder} holds no assignment.")
        if (self.root / settings.UNFINISHED_UPGRADE).exists():
            raise Refusal(f"An upgrade of {self.root} was cut short; run `regkit upgrade` again.")
        if not any(self.source_folder.glob("*/task*.py")):
            raise Refusal(f"{self.root} was made by an earlier release; run `regkit upgrade`.")
        read: dict[str, Source | Refusal] = {}
        for folder in folders:
            try:
                read[folder.name] = read_source(folder, self.root, self.locale, self.translations)
            except Refusal as refusal:
                read[folder.name] = refusal
        return read
