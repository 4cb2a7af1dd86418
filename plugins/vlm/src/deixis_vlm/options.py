"""The predictor's options, and the rule on which addresses it may send to."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AnyHttpUrl,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from deixis import Checkpoint, Options
from deixis.plugins import Part
from deixis.spec import Slot
from deixis_vlm.families import FAMILIES, Family, FamilyName, family_of

KEY_VARIABLE = "DEIXIS_VLM_KEY"
"""Fixed, so that no spec can have another of the user's secrets sent to a server."""
OWN_NAMES = ("localhost", "0.0.0.0")
"""These become 127.0.0.1, so that no name server decides where the images go."""


class VlmOptions(Options):
    url: AnyHttpUrl | None = None
    """An OpenAI-compatible server, such as `http://localhost:11434/v1`. Without one, the model
    runs in transformers."""
    model: Checkpoint
    """The server's name for the model. Without `url`, a name on the hub or a folder."""
    allow_remote: bool = Field(default=False, exclude=True)
    """Lets samples that may be released go to a server on another computer. It is never saved
    with the model."""
    family: FamilyName | None = None
    """How the model writes coordinates. By default it is read from the model's name."""
    candidates: Annotated[Part, Slot("predictor", "ready")] | None = None
    """A predictor that needs no training, such as `ready`. Its boxes are drawn and numbered, and
    the model is asked for a number in place of a box."""
    cues: bool = True
    """Whether pointing and gaze are drawn on the image."""
    prompt: str = Field(
        default='Someone says: "{text}". Find the one object that they mean.', pattern=r"\{text\}"
    )
    """The question. Deixis adds what it drew and how to answer."""
    max_pixels: int = Field(default=1_000_000, ge=10_000)
    """A larger image is scaled down to this area."""
    max_tokens: PositiveInt = 1024
    """The longest reply, with any reasoning."""
    timeout_s: PositiveFloat = 120
    """How long the server may take over one request."""
    retries: int = Field(default=3, ge=0, le=20)
    """How many times a request is repeated after a time-out, a lost connection, a 429 or a 5xx."""
    parallel: int = Field(default=4, ge=1, le=256)
    """How many requests each model of a sweep sends at once."""

    @property
    def is_remote(self) -> bool:
        """As far as the spec tells. Ollama passes a model whose tag ends in `cloud` on."""
        if self.url is None:
            return False
        return not _is_loopback(self.url.host or "") or str(self.model).lower().endswith("cloud")

    @property
    def refusal(self) -> str:
        """What to say of a remote model that isn't allowed."""
        return (
            f"{self.model} at {self.url} runs on another computer, so nothing was sent. To "
            "send it what may be released, set `model.allow_remote: true` in the spec for "
            "`run`, or with --set for `evaluate` and `predict`. `review` and `live` use only "
            "a model on this computer"
        )

    @property
    def convention(self) -> Family:
        """Choosing a number takes no coordinates, so any family will do for it."""
        name = None if self.candidates else self.family or family_of(str(self.model))
        return FAMILIES[name or "fractions"]

    def checkpoints(self) -> list[Path | str]:
        inner = self.candidates.options.checkpoints() if self.candidates else []
        return inner if self.url else [self.model, *inner]

    def label(self, name: str) -> str:
        shown = {"family", "cues", "prompt", "max_pixels", "max_tokens"}
        changed = self.model_dump(include=shown, exclude_defaults=True)
        changed |= {"candidates": self.candidates.label} if self.candidates else {}
        model = self.model.name if isinstance(self.model, Path) else self.model
        settings = [model, *(f"{key}={value}" for key, value in changed.items())]
        return f"{name}({', '.join(settings)})"

    @field_validator("url", mode="before")
    @classmethod
    def _holds_no_secret(cls, given: Any) -> Any:
        if isinstance(given, str) and {"@", "?", "#"} & {*given}:
            raise ValueError(f"give it without a password or a query. A key goes in {KEY_VARIABLE}")
        return given

    @field_validator("model", mode="wrap")
    @classmethod
    def _a_served_name_is_no_path(
        cls, given: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> Any:
        is_served = info.data.get("url") and given and isinstance(given, str)
        return str(given) if is_served else validate(given)

    @model_validator(mode="after")
    def _may_be_asked(self) -> Self:
        if self.is_remote and not self.allow_remote:
            raise ValueError(self.refusal)
        if not (self.candidates or self.family or family_of(str(self.model))):
            raise ValueError(
                f'the name "{self.model}" doesn\'t tell how the model writes coordinates. Set '
                f"`family` to one of {', '.join(FAMILIES)}, or set `candidates: ready` to have it "
                "choose among numbered boxes"
            )
        return self


def _is_loopback(host: str) -> bool:
    """Decided from the text alone. No name is looked up."""
    try:
        return host in OWN_NAMES or ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False
