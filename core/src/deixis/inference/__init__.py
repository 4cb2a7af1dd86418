"""Using a model: opening its folder, and asking it one question at a time."""

from deixis.inference.conversation import Conversation
from deixis.inference.model import READY, LoadedModel, Sight, load

__all__ = ["READY", "Conversation", "LoadedModel", "Sight", "load"]
