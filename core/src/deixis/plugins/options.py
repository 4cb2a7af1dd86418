"""The base of every options model, and the field types that know where the spec lies."""

from pathlib import Path
from typing import Annotated, Any, Self, get_args

from pydantic import (
    BaseModel,
    ConfigDict,
    ModelWrapValidatorHandler,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from deixis.kit.checkpoints import locate
from deixis.kit.errors import suggest


class Options(BaseModel):
    """A component's settings. A field's docstring reaches the JSON Schema and the manual."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    def checkpoints(self) -> list[Path | str]:
        """The pretrained weights in use: by default, the values of the `Checkpoint` fields.

        `deixis fetch` gets them, and they key the cache.
        """
        fields = type(self).model_fields
        named = (name for name in fields if _is_checkpoint(fields[name].rebuild_annotation()))
        return [value for name in named if (value := getattr(self, name)) is not None]

    def fetch(self) -> dict[str, Path]:
        """Downloads all weights that are missing, and says where each lies."""
        return {str(checkpoint): locate(checkpoint) for checkpoint in self.checkpoints()}

    def label(self, name: str) -> str:
        """What a report calls the component `name` with these options."""
        changed = self.model_dump(mode="json", exclude_defaults=True)
        settings = ", ".join(f"{key}={value}" for key, value in changed.items())
        return f"{name}({settings})" if settings else name

    @field_validator("*", mode="wrap")
    @classmethod
    def _true_is_no_number(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        value = validate(given)
        if isinstance(given, bool) and type(value) in (int, float):
            raise ValueError(f"expected a number, not {str(given).lower()}")
        return value

    @model_validator(mode="wrap")
    @classmethod
    def _suggest_keys(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return validate(given)
        except ValidationError as error:
            raise ValidationError.from_exception_data(
                cls.__name__, [cls._reworded(problem) for problem in error.errors()]
            ) from None

    @classmethod
    def _reworded(cls, problem: ErrorDetails) -> InitErrorDetails:
        kind, message = problem["type"], problem["msg"]
        if kind == "extra_forbidden":
            key = str(problem["loc"][-1])
            known = [field.alias or name for name, field in cls.model_fields.items()]
            kind, message = "unknown_key", f'unknown key "{key}". {suggest(key, known)}'
        custom = PydanticCustomError(kind, "{message}", {"message": message})
        return InitErrorDetails(type=custom, loc=problem["loc"], input=problem["input"])


class Typed(str):
    """Text from the command line, where a path starts at the working directory."""


def _path(value: Any, info: ValidationInfo) -> Path:
    if not isinstance(value, str | Path) or value == "":
        raise ValueError(f"expected a path, not {value!r}")
    path = Path(str(value).replace("\\", "/")).expanduser()
    beside_spec = Path((info.context or {}).get("folder", "."), path)
    if isinstance(value, Typed) and (path.exists() or not beside_spec.exists()):
        return path.resolve()
    return beside_spec.resolve()


def _checkpoint(value: Any, info: ValidationInfo) -> Path | str:
    path = _path(value, info)
    is_name = isinstance(value, str) and not value.startswith((".", "~")) and value.count("/") < 2
    return str(value) if is_name and not path.exists() and not Path(value).is_absolute() else path


def _is_checkpoint(annotation: Any) -> bool:
    """True of `Checkpoint | None` too."""
    parts = get_args(annotation)
    return _AS_CHECKPOINT in parts or (type(None) in parts and any(map(_is_checkpoint, parts)))


_AS_CHECKPOINT = PlainValidator(_checkpoint, json_schema_input_type=str)
_AS_TEXT = PlainSerializer(str, when_used="json")

SpecPath = Annotated[Path, PlainValidator(_path, json_schema_input_type=str), _AS_TEXT]
"""A path relative to the spec, made absolute. A default needs `validate_default=True`."""

Checkpoint = Annotated[Path | str, _AS_CHECKPOINT, _AS_TEXT]
"""A local file or folder (a `Path`), or else a name on the hub (a `str`)."""
