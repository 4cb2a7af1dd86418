from deixis.cli.arguments import PluginFiles, Settings, SpecFile, open_spec
from deixis.kit.checkpoints import locate


def fetch(spec: SpecFile, settings: Settings = None, plugins: PluginFiles = None) -> None:
    """Download the weights that a spec needs, so that it runs offline."""
    parts = open_spec(spec, settings, plugins).parts
    for checkpoint in dict.fromkeys(each for part in parts for each in part.options.checkpoints()):
        print(f"{checkpoint}: {locate(checkpoint)}")
