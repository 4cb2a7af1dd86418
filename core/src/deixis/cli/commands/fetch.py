from deixis.cli.arguments import PluginFiles, Settings, SpecFile, open_spec


def fetch(spec: SpecFile, settings: Settings = None, plugins: PluginFiles = None) -> None:
    """Download the weights that a spec needs, so that it runs offline."""
    outer = open_spec(spec, settings, plugins).parts
    parts = [part for each in outer for part in (each, *each.inner)]
    found = {name: path for part in parts for name, path in part.options.fetch().items()}
    for name, path in found.items():
        print(f"{name}: {path}")
