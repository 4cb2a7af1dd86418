import json

from deixis.cli.arguments import AsJson, ModelFolder, PluginFiles, Settings, SpecFile, open_spec
from deixis.kit.progress import warn
from deixis.spec.overrides import parse_settings


def evaluate(
    model: ModelFolder,
    spec: SpecFile,
    as_json: AsJson = False,
    settings: Settings = None,
    plugins: PluginFiles = None,
) -> None:
    """Score a trained model on a spec's test data."""
    used = ("study", "prepare", "data", "metrics", "features", "executor")
    checked = open_spec(spec, settings, plugins, used)

    from deixis.runner import evaluation

    given = parse_settings(settings or ())
    of_model = {key: value for key, value in given.items() if key.startswith("model.")}
    result = evaluation.evaluate(model, checked, plugins or (), of_model)
    if result.overlap["images"]:
        warn(
            f"the model was trained on {result.overlap['images']} of these images "
            f"({result.overlap['samples']} of {result.n} samples), so the scores are too high."
        )
    if as_json:
        print(json.dumps({"n": result.n, "metrics": result.metrics, "overlap": result.overlap}))
    else:
        print(f"{result.n} test sample{'s' * (result.n != 1)}")
        for metric, value in result.metrics.items():
            print(f"{metric}: {value:.1f} {result.units[metric]}".replace(" %", "%"))
