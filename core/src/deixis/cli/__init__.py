"""The `deixis` command."""

from deixis.cli.arguments import AnyModel, AsJson, PluginFiles, Settings, SpecFile, open_spec
from deixis.spec.overrides import parse_settings

__all__ = [
    "AnyModel",
    "AsJson",
    "PluginFiles",
    "Settings",
    "SpecFile",
    "open_spec",
    "parse_settings",
]
