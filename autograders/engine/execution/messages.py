"""What a kernel may say. Student code can write any of it, so all of it is validated."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter

from autograders.sandbox import values
from course_lib import Settings
from course_lib.forms.plain import DEEPEST, Function, Other, TooLarge


def _settings(fields: Any) -> Settings:
    try:
        return Settings(**fields).standard()
    except (TypeError, OverflowError) as error:
        raise ValueError(str(error)) from None


def decode_answer(value: Any, depth: int = 0) -> Any:
    match value:
        case {"settings": dict(fields)}:
            return _settings(fields)
        case {"kind": str(kind), "fields": dict(fields)}:
            numbers = [(name, n) for name, n in fields.items() if isinstance(n, int | float)]
            return Other(kind[:100], tuple(numbers[:20]))
        case {"function": int(cell)}:
            return Function(cell)
        case {"items": list(items)} if depth < DEEPEST:
            return tuple(decode_answer(item, depth + 1) for item in items)
        case list(items) if depth < DEEPEST:
            return [decode_answer(item, depth + 1) for item in items]
        case dict() | list():
            return TooLarge()
    return value


class Request(BaseModel):
    type: Literal["train", "measure"]
    settings: Annotated[Any, AfterValidator(_settings)]


class Plot(BaseModel):
    """What a given cell's last statement passes to one of the library's plots."""

    type: Literal["plot"]
    arguments: Annotated[Any, AfterValidator(values.decode)]
    options: Annotated[Any, AfterValidator(values.decode)]


class Answers(BaseModel):
    type: Literal["answers"]
    values: dict[str, Annotated[Any, AfterValidator(lambda value: decode_answer(value))]]
    misnamed: dict[str, Annotated[str, Field(max_length=1000)]] = {}  # where each was found instead


class Returned(BaseModel):
    """What came of calling one of the student's functions."""

    type: Literal["outcome"]
    value: Annotated[Any, AfterValidator(values.decode)]
    error: str = Field(max_length=300)
    borrowed: list[Annotated[str, Field(max_length=100)]]


class Skipped(BaseModel):
    """A statement that failed only because it ran here."""

    type: Literal["skipped"]
    statement: str = Field(max_length=500)
    error: str = Field(max_length=500)
    is_consequence: bool  # of an earlier one
    may_cost_points: bool


class Stream(BaseModel):
    type: Literal["stream"]
    name: Literal["stdout", "stderr"]
    text: str


class Display(BaseModel):
    type: Literal["display_data", "execute_result"]
    data: dict[str, Any]


class Error(BaseModel):
    type: Literal["error"]
    ename: str
    evalue: str


class Signal(BaseModel):
    type: Literal["done", "clear_output", "dropped", "data", "test_images", "call"]


Message = Request | Plot | Answers | Returned | Skipped | Stream | Display | Error | Signal
_adapter: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="type")])


def parse(line: bytes) -> Message:
    """Raises ValueError for anything else."""
    return _adapter.validate_json(line)
