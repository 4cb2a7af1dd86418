"""The MuRes guided residual and its baselines, for Deixis."""

from typing import Literal

from pydantic import Field, PositiveInt, field_validator

from deixis import Component, Options, hookimpl

CONTRACT_VERSION = 1

Modality = Literal["vision", "language"]
BOTH: tuple[Modality, ...] = ("vision", "language")


class VanillaOptions(Options):
    modalities: tuple[Modality, ...] = Field(default=BOTH, min_length=1)
    """The modalities that get a residual."""

    @field_validator("modalities", mode="before")
    @classmethod
    def _one_needs_no_list(cls, modalities: object) -> object:
        return [modalities] if isinstance(modalities, str) else modalities

    @field_validator("modalities")
    @classmethod
    def _in_order(cls, modalities: tuple[Modality, ...]) -> tuple[Modality, ...]:
        return tuple(modality for modality in BOTH if modality in modalities)


class MuResOptions(VanillaOptions):
    keys: Literal["tokens", "pooled"] = "tokens"
    """Attend to the backbone's tokens, or only to its pooled vector. `pooled` follows the paper's
    equation literally, which makes the residual a linear skip connection."""
    heads: PositiveInt = 8
    """Attention heads; they must divide the backbone's width."""

    def label(self, name: str) -> str:
        initials = "+".join(modality[0].upper() for modality in self.modalities)
        rest = self.model_dump(exclude_defaults=True, exclude={"modalities"})
        return f"MuRes({', '.join([initials, *(f'{key}={value}' for key, value in rest.items())])})"


@hookimpl
def deixis_residuals() -> list[Component]:
    return [
        Component(
            "none",
            "deixis_mures.residuals:NoResidual",
            summary="The projection alone. By default, gains are measured from it.",
            offers=("reference",),
        ),
        Component(
            "vanilla",
            "deixis_mures.residuals:Vanilla",
            VanillaOptions,
            summary="Adds the pooled vector to its projection.",
        ),
        Component(
            "mures",
            "deixis_mures.residuals:MuRes",
            MuResOptions,
            summary="Adds what the projection attends to among the backbone's tokens.",
        ),
    ]
