import json

from deixis.cli.arguments import PluginFiles
from deixis.plugins.registry import Registry
from deixis.spec.schema import json_schema


def schema(plugins: PluginFiles = None) -> None:
    """Print the JSON Schema of a spec, for an editor to complete and check it."""
    print(json.dumps(json_schema(Registry(plugins or ())), indent=2))
