"""The component that each kind's new plugin starts with. Its code is in `templates/<kind>/`."""

from dataclasses import dataclass

RUN = "deixis run pipeline.yaml"
PREPARES = "The run records a simulated session, and writes `out/pipeline/interactions.jsonl`."
TRAINS = (
    "The run trains on simulated data, too small for its scores to mean anything, and writes "
    "`out/pipeline/report.html`."
)
DOWNLOADS = f"{TRAINS} The first run downloads the default backbone."


@dataclass(frozen=True)
class Starter:
    summary: str
    """What the component does until its author changes it."""
    outcome: str
    """What the README says that the commands do."""
    commands: tuple[str, ...] = (RUN,)
    """`{name}` stands for the component's name."""
    traits: str = ""
    """The component's `needs` or `offers`, as Python."""
    uses_torch: bool = False


STARTERS = {
    "sensor": Starter(
        "Records this computer's processor load and memory use.",
        "`deixis inspect sessions/P01-01` then lists what was recorded.",
        ("deixis record pipeline.yaml --participant P01 --seconds 3",),
    ),
    "importer": Starter(
        "Reads a table of heart rates from a .pulse file.",
        "This imports the made-up `example.pulse`, and lists the session's streams.",
        ("deixis import example.pulse --to sessions/P01-01 --participant P01",),
    ),
    "synchronizer": Starter(
        "Fits one straight line to each clock's arrival times.",
        "The run records a simulated session, and writes each clock's fit to "
        "`out/pipeline/sync.json`.",
    ),
    "segmenter": Starter("Takes a fixed window around each canonical mark.", PREPARES),
    "tracker": Starter("Follows a magenta marker on a knuckle and a cyan one on a tip.", PREPARES),
    "masker": Starter(
        "Takes the pixels that have the colour of a box's middle.",
        "The spec is for any command that needs masks, such as `deixis predict --mask`.",
        ("deixis validate pipeline.yaml",),
    ),
    "transcriber": Starter("Times each burst of sound, and writes a tag for it.", PREPARES),
    "dataset": Starter(
        "Draws pictures of one coloured square each.", DOWNLOADS, traits='offers=("boxes",)'
    ),
    "task": Starter(
        "Asks on which side of the image the object is.", TRAINS, traits='needs=("boxes",)'
    ),
    "metric": Starter(
        "The predicted box's centre is near the true one's.", DOWNLOADS, traits='needs=("boxes",)'
    ),
    "predictor": Starter(
        "Puts a box of the usual size along the pointing ray.",
        TRAINS,
        traits='needs=("boxes",),\n            offers=("cues",)',
    ),
    "backbone": Starter(
        "Encodes patches of pixels and hashed words, with no pretrained weights.",
        TRAINS,
        uses_torch=True,
    ),
    "detector": Starter(
        "Finds red, green and blue patches.",
        "The run scores the ready model with this detector on simulated data, and writes "
        "`out/pipeline/report.html`.",
    ),
    "residual": Starter(
        "Adds the mean of the tokens through a learnt gate.", DOWNLOADS, uses_torch=True
    ),
    "head": Starter(
        "Regresses a box with one hidden layer.",
        DOWNLOADS,
        traits='needs=("boxes",)',
        uses_torch=True,
    ),
    "tuner": Starter("Trains only the backbone's biases.", DOWNLOADS, uses_torch=True),
    "engine": Starter(
        "Runs the backbone in torch, and skips a repeated input.", DOWNLOADS, uses_torch=True
    ),
    "reporter": Starter(
        "Writes the results as a Markdown table.", f"{DOWNLOADS} Yours is `results.md` beside it."
    ),
    "language": Starter(
        "Takes one word for yes and one for no as the reply to a question.",
        "This records a simulated session, and replays it to the ready model. The first run "
        "downloads the models.",
        (RUN, "deixis live pipeline.yaml --replay sessions/P01-01 --fast"),
    ),
    "sink": Starter(
        "Adds each live answer to a file.",
        "This records a simulated session, replays it to the ready model, and writes "
        "`answers.jsonl`. The first run downloads the models.",
        (RUN, "deixis live pipeline.yaml --replay sessions/P01-01 --fast"),
    ),
    "exporter": Starter(
        "Writes each interaction's words and sound.",
        "This records a simulated session, and exports it to the folder `release`.",
        (RUN, "deixis export pipeline.yaml {name} --to release"),
    ),
}
