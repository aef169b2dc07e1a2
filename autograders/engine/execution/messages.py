"""What a kernel may say. Student code can write any of it, so all of it is validated."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter

from course_lib import Settings
from course_lib.forms.plain import DEEPEST, Other, TooLarge


def _settings(fields: Any) -> Settings:
    try:
        return Settings(**fields).standard()
    except (TypeError, OverflowError) as error:
        raise ValueError(str(error)) from None


def decode_answer(value: Any, depth: int = 0) -> Any:
    match value:
        case {"settings": dict(fields)}:
            return _settings(fields)
        case {"kind": str(kind)}:
            return Other(kind[:100])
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


class Answers(BaseModel):
    type: Literal["answers"]
    values: dict[str, Annotated[Any, AfterValidator(lambda value: decode_answer(value))]]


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
    type: Literal["done", "clear_output", "dropped", "data"]


Message = Request | Answers | Stream | Display | Error | Signal
_adapter: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="type")])


def parse(line: bytes) -> Message:
    """Raises ValueError for anything else."""
    return _adapter.validate_json(line)
