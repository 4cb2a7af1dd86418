"""A model's folder. It can be moved, and holds no samples.

spec.yaml        the resolved spec, with hub checkpoints pinned to their commits
model.json       format, package versions, the checkpoints' revisions, the streams, the curve
trained-on.txt   digests of the train and val images, to notice overlap with a test set
origin.json      in a run's output only: whom it was trained on, and its scores

The predictor adds files of its own, such as the assembled model's `weights.safetensors`.
"""

from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from deixis.contracts.predictor import Curve, Predictor, Setup
from deixis.inference import hub
from deixis.kit.cache import Cache
from deixis.kit.checkpoints import revision
from deixis.kit.errors import InputError
from deixis.kit.files import read_json, write_json
from deixis.plugins.registry import Plugin
from deixis.release.remote import guarded
from deixis.samples import Sample
from deixis.spec.loader import Spec, load_spec
from deixis.spec.sections import Sections

FORMAT = 1
SPEC, FACTS, TRAINED_ON = "spec.yaml", "model.json", "trained-on.txt"
MODEL_SECTIONS = ("task", "model", "features")
LIBRARIES = ("torch", "transformers", "pytorch-lightning", "open-clip-torch", "numpy", "pillow")


def build_predictor(
    sections: Sections, cache: Cache | None = None, folder: Path | None = None
) -> Predictor:
    """The spec's predictor, with what it learnt if there is a `folder`."""
    assert sections.model is not None
    assert sections.task is not None
    predictor: Predictor = sections.model.build(Setup(sections.task.build(), sections, cache))
    if folder is not None:
        predictor.restore(folder, read_facts(folder))
    return guarded(predictor)


def save(
    folder: Path,
    predictor: Predictor,
    curve: Curve,
    trained_on: Sequence[Sample],
    cache: Cache,
    streams: Mapping[str, Any] | None = None,
) -> None:
    sections = predictor.setup.sections
    assert sections.model is not None
    checkpoints = sections.model.options.checkpoints()
    revisions = [revision(checkpoint, cache) for checkpoint in checkpoints]
    pins = {
        name: f"{name.partition('@')[0]}@{commit}"
        for name, commit in zip(checkpoints, revisions, strict=True)
        if isinstance(name, str)
    }
    spec = sections.model_dump(mode="json", include={"data", "task", "model", "features", "train"})
    YAML().dump(spec | {"model": with_texts_replaced(spec["model"], pins)}, folder / SPEC)
    facts = {"format": FORMAT, "revisions": revisions, "versions": _versions(), "curve": curve}
    facts |= {"streams": streams or {}, "has_learnt": bool(trained_on)}
    write_json(folder / FACTS, {**predictor.save(folder), **facts})
    digests = sorted({sample.image.digest for sample in trained_on if sample.image})
    (folder / TRAINED_ON).write_text("\n".join(digests), encoding="utf-8")


def with_texts_replaced(written: Any, replacements: Mapping[str, str]) -> Any:
    """A part of a spec, with other values for its options. Components keep their names."""
    if isinstance(written, dict):
        return {
            key: value if key == "use" else with_texts_replaced(value, replacements)
            for key, value in written.items()
        }
    if isinstance(written, list):
        return [with_texts_replaced(value, replacements) for value in written]
    return replacements.get(written, written) if isinstance(written, str) else written


def locate_model(model: str | Path, plugins: Iterable[Plugin] = ()) -> Path:
    """The folder that `model` names. One from the hub may refer to nothing outside itself."""
    if not hub.is_hub_name(model):
        return Path(model)
    name = Path(model).as_posix()
    folder = hub.download(name).resolve()
    sections = load_spec(folder / SPEC, None, plugins, MODEL_SECTIONS).sections
    for section in MODEL_SECTIONS:
        for key, place in hub.places_in(getattr(sections, section), section):
            if not (isinstance(place, Path) and place.is_relative_to(folder)):
                raise InputError(
                    f'"{name}": {key} is {place}, which is outside the model. A model from the '
                    "hub may use no server and none of your files."
                )
    return folder


def read_spec(
    folder: Path, overrides: Mapping[str, Any] | None = None, plugins: Iterable[Plugin] = ()
) -> Spec:
    """Refuses pretrained weights that aren't the ones that the model was trained on."""
    facts = read_facts(folder)
    # The device and the cache were the training machine's choice.
    overrides = {"features.device": "auto", "features.cache": True, **(overrides or {})}
    spec = load_spec(folder / SPEC, overrides, plugins, MODEL_SECTIONS)
    if spec.sections.model is None:
        raise InputError(f"{folder / SPEC}: it has no `model` section.")
    checkpoints = spec.sections.model.options.checkpoints()
    if [revision(checkpoint, None) for checkpoint in checkpoints] != facts["revisions"]:
        raise InputError(
            f"{folder} was trained on other weights than {', '.join(map(str, checkpoints))} now "
            "hold. Point `--set model.backbone.KEY=FOLDER` at the original ones."
        )
    return spec


def read_facts(folder: Path) -> dict[str, Any]:
    try:
        facts: dict[str, Any] = read_json(folder / FACTS)
    except (OSError, ValueError):
        raise InputError(
            f"{folder}: not a model's folder, as it has no readable model.json. "
            "A run's results.json names the folder of each model."
        ) from None
    if not isinstance(facts, dict) or "format" not in facts:
        raise InputError(f"{folder}: its {FACTS} is not that of a Deixis model.")
    if facts["format"] != FORMAT:
        raise InputError(f"{folder}: a model of format {facts['format']} needs a newer Deixis.")
    return facts


def trained_on(folder: Path) -> frozenset[str]:
    """Empty for a shared model, as the digests could tell who took part."""
    file = folder / TRAINED_ON
    return frozenset(file.read_text(encoding="utf-8").split() if file.exists() else ())


def _versions() -> dict[str, str]:
    installed = {each.name.lower().replace("_", "-"): each for each in distributions()}
    return {
        name: each.version
        for name, each in sorted(installed.items())
        if name in LIBRARIES or each.entry_points.select(group="deixis")
    }
