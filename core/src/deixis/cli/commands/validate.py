from deixis.cli.arguments import PluginFiles, Settings, SpecFile, open_spec


def validate(spec: SpecFile, settings: Settings = None, plugins: PluginFiles = None) -> None:
    """Check a spec without loading any data or model."""
    cells = len(open_spec(spec, settings, plugins).cells)
    print(f"{spec} is valid" + (f": {cells} cells." if cells > 1 else "."))
