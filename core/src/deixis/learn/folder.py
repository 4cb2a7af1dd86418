"""A model's folder. It can be moved, and holds no samples.

spec.yaml             the resolved spec, with hub checkpoints pinned to their commits
model.json            format, package versions, the backbone's revisions, the learning curve
weights.safetensors   what was trained
trained-on.txt        digests of the train and val images, to notice overlap with a test set
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from deixis.kit.cache import Cache
from deixis.kit.checkpoints import revision
from deixis.kit.errors import InputError
from deixis.kit.files import read_json, write_json
from deixis.learn.model import Model
from deixis.learn.trainer import Curve
from deixis.plugins.registry import Plugin
from deixis.samples import Sample
from deixis.spec.loader import load_spec
from deixis.spec.model import FeaturesSection, ModelSection
from deixis.spec.sections import Sections

FORMAT = 1
LIBRARIES = ("torch", "transformers", "pytorch-lightning", "open-clip-torch", "numpy", "pillow")


@dataclass(frozen=True)
class Saved:
    section: ModelSection
    features: FeaturesSection
    model: Model
    trained_on: frozenset[str]


def save(
    folder: Path,
    model: Model,
    sections: Sections,
    curve: Curve,
    trained_on: Sequence[Sample],
    cache: Cache,
) -> None:
    assert sections.model is not None
    checkpoints = sections.model.backbone.options.checkpoints()
    revisions = [revision(checkpoint, cache) for checkpoint in checkpoints]
    spec = sections.model_dump(mode="json", include={"data", "model", "features", "train"})
    pins = {
        name: f"{name.partition('@')[0]}@{commit}"
        for name, commit in zip(checkpoints, revisions, strict=True)
        if isinstance(name, str)
    }
    backbone = spec["model"]["backbone"]
    backbone |= {k: pins[v] for k, v in backbone.items() if isinstance(v, str) and v in pins}
    YAML().dump(spec, folder / "spec.yaml")
    facts = {
        "widths": model.widths,
        "revisions": revisions,
        "versions": _versions(),
        "curve": curve,
    }
    write_json(folder / "model.json", {"format": FORMAT, **facts})
    weights = {
        name: tensor.cpu().contiguous().clone() for name, tensor in model.state_dict().items()
    }
    save_file(weights, folder / "weights.safetensors")
    digests = sorted({sample.image.digest for sample in trained_on if sample.image})
    (folder / "trained-on.txt").write_text("\n".join(digests), encoding="utf-8")


def restore(folder: Path, section: ModelSection) -> Model:
    """The trained weights in a model of these parts."""
    model = Model(section, _facts(folder)["widths"])
    try:
        model.load_state_dict(load_file(folder / "weights.safetensors"))
    except (SafetensorError, RuntimeError, FileNotFoundError) as error:
        raise InputError(
            f"{folder}: its weights are damaged or don't fit its spec: {error}"
        ) from None
    return model.eval()


def open_model(
    folder: Path, overrides: Mapping[str, Any] | None = None, plugins: Iterable[Plugin] = ()
) -> Saved:
    """Refuses a backbone whose weights aren't the ones that the model was trained on."""
    facts = _facts(folder)
    # The device and the cache were the training machine's choice.
    overrides = {"features.device": "auto", "features.cache": True, **(overrides or {})}
    sections = load_spec(folder / "spec.yaml", overrides, plugins, ("model", "features")).sections
    if sections.model is None:
        raise InputError(f"{folder / 'spec.yaml'}: it has no `model` section.")
    checkpoints = sections.model.backbone.options.checkpoints()
    if [revision(checkpoint, None) for checkpoint in checkpoints] != facts["revisions"]:
        raise InputError(
            f"{folder} was trained on other weights than {', '.join(map(str, checkpoints))} now "
            "hold. Point `--set model.backbone.KEY=FOLDER` at the original ones."
        )
    trained_on = frozenset((folder / "trained-on.txt").read_text(encoding="utf-8").split())
    return Saved(sections.model, sections.features, restore(folder, sections.model), trained_on)


def _facts(folder: Path) -> dict[str, Any]:
    try:
        facts: dict[str, Any] = read_json(folder / "model.json")
    except (OSError, ValueError):
        raise InputError(
            f"{folder}: not a model's folder, as it has no readable model.json. "
            "A run's results.json names the folder of each model."
        ) from None
    if facts.get("format") != FORMAT:
        raise InputError(f"{folder}: a model of format {facts.get('format')} needs a newer Deixis.")
    return facts


def _versions() -> dict[str, str]:
    installed = {each.name.lower().replace("_", "-"): each for each in distributions()}
    return {
        name: each.version
        for name, each in sorted(installed.items())
        if name in LIBRARIES or each.entry_points.select(group="deixis")
    }
