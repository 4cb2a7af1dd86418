import json
from collections import Counter

from rich.table import Table

from deixis.cli.arguments import AsJson, PluginFiles
from deixis.kit.progress import stdout, warn
from deixis.plugins.registry import Registry


def plugins(as_json: AsJson = False, files: PluginFiles = None) -> None:
    """List the installed components."""
    registry = Registry(files or ())
    if as_json:
        rows = [
            {"kind": each.kind, "name": each.component.name, "distribution": each.distribution}
            for each in registry
        ]
        print(json.dumps(rows, indent=2))
    else:
        table = Table("Kind", "Name", "Distribution", "Summary", box=None)
        for each in registry:
            table.add_row(each.kind, each.component.name, each.distribution, each.component.summary)
        stdout.print(table)
    for distribution, cause in registry.failures.items():
        warn(f"{distribution} failed to load: {cause}")
    for (kind, name), count in Counter((p.kind, p.component.name) for p in registry).items():
        if count > 1:
            registry.find(kind, name)  # raises, and names the rivals
