"""The options of the table and of each benchmark."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from deixis import Options, SpecPath
from deixis.plugins import Part
from deixis.spec import Slot


def _listed(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str) else value


Names = Annotated[
    tuple[str, ...], BeforeValidator(_listed, json_schema_input_type=str | list[str] | None)
]
"""One name, several, or null for none."""

Role = Literal[
    "id", "image", "text", "split", "group", "participant", "perspective",
    "box", "x1", "y1", "x2", "y2", "x", "y", "w", "h",
    "ray_x0", "ray_y0", "ray_x1", "ray_y1", "ray_source", "gaze_x", "gaze_y", "facing_camera",
]  # fmt: skip


class TrackedOptions(Options):
    tracker: Annotated[Part, Slot("tracker", "pose")] | None = None
    """Looks for pointing in the images that come without a ray, such as `pose`."""


class TableOptions(TrackedOptions):
    path: SpecPath
    """A CSV, JSON Lines or Parquet file, or a folder of Parquet files named after their splits."""
    images: SpecPath | None = None
    """The folder that image paths start from; by default the table's own."""
    columns: dict[Role, str] = Field(default_factory=dict)
    """What the table calls each column, where that differs: `{text: sentence, box: bbox}`."""
    box_format: Literal["xyxy", "xywh", "cxcywh"] | None = None
    """Corners, top left and size, or centre and size; by default as the columns' names say."""
    units: Literal["pixels", "fraction", "percent"] = "pixels"
    """Of boxes, rays and gaze: pixels, or a share of the image's width and height."""
    text_file: str | None = None
    """Takes the text from this file, relative to each image's folder: `{stem}.txt`."""
    group_pattern: str | None = None
    """Takes the group from the image's path: what this regular expression captures there."""
    context: Names = ()
    """Columns that hold other views of the same moment; a cell may be empty."""
    streams: Names = ()
    """Columns that the model also gets. A cell has numbers, or names a .npy file or an image."""
    tags: Names = ()
    """Columns to break the metrics down by."""

    @field_validator("group_pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"not a regular expression: {error}") from None
        return pattern


class BenchmarkOptions(Options):
    path: SpecPath
    """The dataset's folder, laid out as its authors released it."""
    train: Names = ("train",)
    """Which of the dataset's splits to train on."""
    val: Names = ("val",)
    """Which to pick the checkpoint on; with null, a fifth of the training groups is held out."""
    test: Names = ("test",)
    """Which to test on."""

    @model_validator(mode="after")
    def _each_split_once(self) -> Self:
        names = [*self.train, *self.val, *self.test]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(
                f'the split "{twice[0]}" is used twice (train: {list(self.train)}, val: '
                f"{list(self.val)}, test: {list(self.test)}). Give each split one use; "
                "`val: null` holds out a fifth of train."
            )
        return self


class ScienceqaOptions(BenchmarkOptions):
    hint: bool = True
    """Whether a problem's hint follows its question."""


class AokvqaOptions(BenchmarkOptions):
    images: SpecPath | None = None
    """The COCO folder that holds `train2017` and the others; by default `coco` under `path`."""


class RefcocoOptions(BenchmarkOptions, TrackedOptions):
    variant: Literal["refcoco", "refcoco+", "refcocog"] = "refcoco"
    """Which of the three datasets under `path`."""
    split_by: Literal["unc", "umd", "google"] | None = None
    """Whose splits; by default `umd` for RefCOCOg and `unc` for the others."""
    test: Names = ("test",)
    """Which splits to test on; `test` takes in `testA` and `testB`, and scores each apart too."""
    images: SpecPath | None = None
    """COCO's `train2014` folder; by default `images/mscoco/images/train2014` under `path`."""


class YourefitOptions(BenchmarkOptions, TrackedOptions):
    val: Names = ()
    """Which split picks the checkpoint. YouRefIt has none, so a fifth of train is held out."""


CaesarView = Literal["ego", "exo", "top"]


class CaesarOptions(BenchmarkOptions, TrackedOptions):
    val: Names = ("valid",)
    """Which split picks the checkpoint; with null, a fifth of the training scenes is held out."""
    name: str | None = None
    """The NAME of `train_NAME.csv` and the other tables, if `path` holds several sets."""
    view: CaesarView = "exo"
    """The view in which the box is to be found."""
    context: Annotated[tuple[CaesarView, ...], BeforeValidator(_listed)] = ()
    """Other views of the same moment to give the model."""
