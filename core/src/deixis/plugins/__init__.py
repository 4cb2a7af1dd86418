"""The plugin mechanism: hooks return components, and a registry finds them by kind and name."""

from deixis.plugins.catalogue import PLUGIN_OF
from deixis.plugins.code import module_digest
from deixis.plugins.hooks import CONTRACT_VERSION
from deixis.plugins.installing import how_to_install
from deixis.plugins.part import Part
from deixis.plugins.registry import Registry

__all__ = ["CONTRACT_VERSION", "PLUGIN_OF", "Part", "Registry", "how_to_install", "module_digest"]
