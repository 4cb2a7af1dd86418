"""The `deixis` command."""

from deixis.cli.arguments import AsJson, PluginFiles, Settings, SpecFile, open_spec
from deixis.spec.overrides import parse_settings

__all__ = ["AsJson", "PluginFiles", "Settings", "SpecFile", "open_spec", "parse_settings"]
