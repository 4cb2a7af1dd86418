"""The YAML spec: read with line numbers, checked against the installed plugins, swept."""

from deixis.spec.loader import Spec, load_spec
from deixis.spec.model import FeaturesSection, ModelSection
from deixis.spec.slots import Slot
from deixis.spec.streams import Window, Windows
from deixis.spec.train import TrainOptions, TunerOptions

__all__ = [
    "FeaturesSection",
    "ModelSection",
    "Slot",
    "Spec",
    "TrainOptions",
    "TunerOptions",
    "Window",
    "Windows",
    "load_spec",
]
