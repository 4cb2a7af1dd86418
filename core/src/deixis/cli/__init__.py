"""The `deixis` command."""

from deixis.cli.arguments import AsJson, PluginFiles, Settings, SpecFile, open_spec

__all__ = ["AsJson", "PluginFiles", "Settings", "SpecFile", "open_spec"]
