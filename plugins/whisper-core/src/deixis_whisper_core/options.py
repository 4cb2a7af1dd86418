"""The options that every engine for Whisper's models has."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator

from deixis import Checkpoint, Options
from deixis.kit import suggest

NAMES = {
    **{
        f"{size}{english}": f"openai/whisper-{size}{english}"
        for size in ("tiny", "base", "small", "medium")
        for english in ("", ".en")
    },
    **{f"large-v{version}": f"openai/whisper-large-v{version}" for version in (2, 3)},
    "large": "openai/whisper-large-v3",
    "turbo": "openai/whisper-large-v3-turbo",
    "large-v3-turbo": "openai/whisper-large-v3-turbo",
}
LANGUAGES = (
    "af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw "
    "he hi hr ht hu hy id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my "
    "ne nl nn no oc pa pl ps pt ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt "
    "uk ur uz vi yi yo yue zh"
)


def _repository(model: Any) -> Any:
    """A size stands for OpenAI's repository, even beside a folder that has the same name."""
    return NAMES.get(model, model) if isinstance(model, str) else model


class WhisperOptions(Options):
    model: Annotated[Checkpoint, BeforeValidator(_repository)] = Field(
        default="base", validate_default=True
    )
    """A size (`tiny`, `base`, `small.en`, `turbo`...), a hub repository, or local weights."""
    language: str | None = None
    """A code such as `en`. Left out, it is detected, which can err on short utterances."""
    prompt: str = Field(default="", max_length=400)
    """Text in the words and spelling to expect, such as the names of the study's objects."""
    window_s: int = Field(default=30, ge=10, le=30)
    """The most sound that Whisper hears at once. 20 is faster, and makes more word errors."""
    device: str = Field(default="auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    """`cpu`, `cuda` or `cuda:1`; `auto` takes a GPU if there is one."""

    @field_validator("model")
    @classmethod
    def _could_be_found(cls, model: Path | str) -> Path | str:
        if isinstance(model, str) and "/" not in model:
            raise ValueError(f'"{model}" is no file and no size. {suggest(model, NAMES)}')
        return model

    @field_validator("language")
    @classmethod
    def _is_known(cls, language: str | None) -> str | None:
        if language is not None and language.lower() not in LANGUAGES.split():
            codes = LANGUAGES.replace(" ", ", ")
            raise ValueError(f'"{language}" is none of the language codes: {codes}.')
        return language and language.lower()
