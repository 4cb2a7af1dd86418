import json
from dataclasses import asdict

from deixis.cli.arguments import AsJson, ModelFolder, PluginFiles, Settings, SpecFile, open_spec
from deixis.kit.progress import warn


def evaluate(
    model: ModelFolder,
    spec: SpecFile,
    as_json: AsJson = False,
    settings: Settings = None,
    plugins: PluginFiles = None,
) -> None:
    """Score a trained model on a spec's test data."""
    checked = open_spec(
        spec, settings, plugins, ("study", "prepare", "data", "features", "executor")
    )

    from deixis.runner import evaluation

    result = evaluation.evaluate(model, checked, plugins or ())
    if result.overlap["images"]:
        warn(
            f"the model was trained on {result.overlap['images']} of these images "
            f"({result.overlap['samples']} of {result.n} samples), so the scores are too high."
        )
    if as_json:
        print(json.dumps(asdict(result)))
    else:
        print(f"{result.n} test samples")
        for metric, percent in result.metrics.items():
            print(f"{metric}: {percent:.1f}%")
