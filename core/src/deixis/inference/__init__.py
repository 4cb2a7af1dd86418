"""Using a model: opening its folder, and asking it one question at a time."""

from deixis.inference.model import LoadedModel, Sight, load

__all__ = ["LoadedModel", "Sight", "load"]
