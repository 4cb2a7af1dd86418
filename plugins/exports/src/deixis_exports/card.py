"""The dataset card, whose header also tells `datasets` where each split lies."""

import io
import re
from collections import Counter
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from deixis.contracts.exporter import Release
from deixis_exports import HuggingFaceOptions

HUB_SPLITS = {"train": "train", "val": "validation", "test": "test"}
ORIGINS = {
    "person": "drawn by a person",
    "adjusted": "a model's proposals that a person adjusted",
    "confirmed": "a model's proposals that a person confirmed unchanged",
    "checked": "a model's proposals that a person confirmed or adjusted",
    "model": "model-labelled and unconfirmed, all in the train split",
    "simulator": "the simulator's truth",
}
SIMULATED = "**The data is simulated.** It shows no real person, and says nothing about any.\n\n"
MASKS = (
    "| `mask`, `mask_by` | the object in a confirmed box, as JSON in COCO's run-length encoding. "
    "The masks are model-made, and nobody checked them |\n"
)
BODY = """\
# {title}

{simulated}Embodied referring expressions: a person names an object while pointing or looking at it.
Each row is one canonical frame, with what was said and the object's box. Each configuration is one
camera's view.

| View | Split | Participants | Rows |
|---|---|---:|---:|
{sizes}

No participant is in two splits.

## Labels

{authors}

Transcripts come from speech recognition, except where a reviewer corrected them.

## Columns

Coordinates are pixels of `image`, from its top left. A cue that is unknown is null.

| Column | Holds |
|---|---|
| `image`, `text` | the frame and the transcript |
| `x1`, `y1`, `x2`, `y2`, `box_by` | the object's box, and who vouches for it |
| `box_origin` | how the box came about, as under Labels |
{masks}| `perspective` | whose left and right the text means: `speaker`, `robot` or `neutral` |
| `ray_x0`, `ray_y0`, `ray_x1`, `ray_y1` | a ray's origin, and a point along it |
| `ray_source` | `finger` (from the eyes), `hand`, `forearm`, or `head` if nobody points |
| `gaze_x`, `gaze_y` | where the speaker looks |
| `facing_camera` | whether the speaker faces this camera |
| `image_<view>` | another view of the same moment |
| `id`, `interaction`, `session`, `participant` | ids that stay the same from release to release |
| `split`, `condition`, `environment` | the participant's split, and the session's setting |

## Consent

The dataset holds only participants whose consent to its release is recorded. It has no column of
names or survey answers. [DATASHEET.md](DATASHEET.md) says what was blurred or left out.
"""


class RowGroup(NamedTuple):
    """What rows are counted by."""

    view: str
    split: str
    participant: str
    box_origin: str


def card(release: Release, options: HuggingFaceOptions, counts: Counter[RowGroup]) -> str:
    title = options.title or release.name
    configs: list[dict[str, Any]] = []
    sizes = []
    for view in dict.fromkeys(kind.view for kind in counts):
        files = []
        for split, name in HUB_SPLITS.items():
            if own := [kind for kind in counts if (kind.view, kind.split) == (view, split)]:
                files.append({"split": name, "path": f"{view}/{split}-*.parquet"})
                people, rows = {kind.participant for kind in own}, sum(counts[k] for k in own)
                sizes.append(f"| `{view}` | {name} | {len(people)} | {rows:,} |")
        configs.append({"config_name": view, "default": not configs, "data_files": files})
    header = {
        "pretty_name": title,
        **({"license": options.license} if options.license else {}),
        "task_categories": ["object-detection"],
        "tags": ["referring-expressions", "robotics", *["synthetic"] * release.simulated],
        "configs": configs,
    }
    YAML().dump(header, front := io.StringIO())
    authors = (
        f"- {count:,} boxes are {meaning}."
        for origin, meaning in ORIGINS.items()
        if (count := sum(n for kind, n in counts.items() if kind.box_origin == origin))
    )
    body = BODY.format(
        title=re.sub(r"([\\`*_\[\]<>&#])", r"\\\1", " ".join(title.split())),
        simulated=SIMULATED * release.simulated,
        sizes="\n".join(sizes),
        authors="\n".join(authors),
        masks=MASKS if options.masks else "",
    )
    return "\n".join([f"---\n{front.getvalue()}---\n", body, *release.sections])
