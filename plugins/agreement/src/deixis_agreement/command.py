import json
from typing import TYPE_CHECKING, Any

from deixis import InputError
from deixis.cli import AsJson, PluginFiles, Settings, SpecFile, open_spec
from deixis.kit import stdout

if TYPE_CHECKING:
    from deixis_agreement.pairs import Pair


def agreement(
    spec: SpecFile, as_json: AsJson = False, settings: Settings = None, plugins: PluginFiles = None
) -> None:
    """Measure how well each pair of annotators agrees."""
    checked = open_spec(spec, settings, plugins, ("study", "prepare", "executor"))

    from deixis.prepare import prepare
    from deixis_agreement import tables
    from deixis_agreement.pairs import pairs_in

    with checked.sections.executor.build() as executor:
        study = prepare(checked, executor)
    pairs, annotators = pairs_in(study, study.sessions), study.annotators
    advice = f"Have a second person label some with `deixis review {spec} --annotator NAME`."
    if not pairs:
        found = f'only one annotator, "{annotators[0]}"' if annotators else "no annotator yet"
        raise InputError(f"Agreement takes two annotators, and the study has {found}. {advice}")
    if not any(pair.shared for pair in pairs):
        raise InputError(f"{' and '.join(annotators)} have no interaction in common. {advice}")
    if as_json:
        print(json.dumps({"pairs": list(map(_as_json, pairs))}, indent=2))
        return
    for pair in pairs:
        names, count = " and ".join(pair.annotators), len(pair.shared)
        if not count:
            print(f"{names} have no interaction in common.\n")
            continue
        print(f"{names}: {count:,} in common, of which {len(pair.disagreeing):,} differ")
        stdout.print(tables.terminal_table(pair), "")
    stdout.print(tables.METHOD)


def _as_json(pair: "Pair") -> dict[str, Any]:
    from deixis_agreement.figures import figures_of

    figures = figures_of(pair.shared)
    return {
        "annotators": pair.annotators,
        "interactions": len(pair.shared),
        **{name: figure.value for name, figure in figures.items()},
        "intervals": {name: figure.interval for name, figure in figures.items()},
        "counts": {name: figure.count for name, figure in figures.items()},
        "disagreements": pair.disagreeing,
    }
