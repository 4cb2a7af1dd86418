"""Using a model: opening its folder, and asking it one question at a time."""

from deixis.inference.conversation import Conversation
from deixis.inference.model import READY, LoadedModel, Sight, load
from deixis.inference.sharing import SharedModel, share

__all__ = ["READY", "Conversation", "LoadedModel", "SharedModel", "Sight", "load", "share"]
