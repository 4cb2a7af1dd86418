"""Reads what CVAT, Label Studio or Roboflow exported: COCO, or Label Studio's own JSON."""

import json
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    FailFast,
    Field,
    TypeAdapter,
    ValidationError,
)

from deixis import InputError
from deixis.kit import BLOCK_BYTES, problems_of
from deixis.samples import Box

MAX_BYTES = 1 << 28
MAX_VALUES = 10_000_000
"""Parsed, a value such as `{}` takes 25 times its bytes. An image with its box has about 60."""
ACCEPTED = 'Export "COCO 1.0" from CVAT, "JSON" or "COCO" from Label Studio, or COCO from Roboflow.'
BOXLESS_SHAPES = ("brush", "keypoint", "magicwand", "bitmask", "vector")

T = TypeVar("T")
Many = Annotated[list[T], FailFast()]


@dataclass(frozen=True)
class Drawn:
    box_px: Box
    size_px: tuple[float | None, float | None]
    """Of the image as the annotator saw it."""
    turned: bool


@dataclass(frozen=True)
class Returned:
    name: str
    """The image's path or address in the annotators' tool."""
    boxes: list[Drawn]
    other_shape: str | None = None
    """What was drawn on it that gives no box."""


class _Json(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _Image(_Json):
    id: int | str
    file_name: str
    width: float | None = None
    height: float | None = None


def _or_none(value: Any) -> Any:
    return value or None


class _Annotation(_Json):
    image_id: int | str
    bbox: Annotated[tuple[float, float, float, float] | None, BeforeValidator(_or_none)] = None
    segmentation: Any = None
    attributes: dict[str, Any] = {}


class _Coco(_Json):
    images: Many[_Image]
    annotations: Many[_Annotation]


class _Rectangle(_Json):
    """In percent of the image's sides."""

    x: float
    y: float
    width: float
    height: float
    rotation: float = 0


class _Ellipse(_Json):
    x: float
    y: float
    radius_x: float = Field(alias="radiusX")
    radius_y: float = Field(alias="radiusY")
    rotation: float = 0


class _Polygon(_Json):
    points: Many[tuple[float, float]] = Field(min_length=1)


class _Outlines(_Json):
    """Each is x, y, x, y, and so on."""

    segmentation: Many[Annotated[Many[float], Field(min_length=2)]] = Field(min_length=1)


class _Result(_Json):
    type: str
    value: dict[str, Any] = {}
    original_width: float | None = None
    original_height: float | None = None
    image_rotation: float = 0


class _Work(_Json):
    result: Many[_Result]
    was_cancelled: bool = False


class _Picture(_Json):
    image: str


class _Task(_Json):
    data: _Picture
    annotations: Many[_Work] = []


def read_returned(file: Path) -> list[Returned]:
    if not file.is_file():
        raise InputError(f"{file}: no such file. Give the annotators' JSON file, or their zip.")
    returned: list[Returned] = []
    for where, content in _contents(file):
        try:
            document = json.loads(content)
            if isinstance(document, list):
                returned += map(_of_task, TypeAdapter(Many[_Task]).validate_python(document))
            else:
                returned += _of_coco(_Coco.model_validate(document), where)
        except ValidationError as error:
            raise InputError(f"{where}: {next(problems_of(error))} {ACCEPTED}") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{where}: not JSON ({error}). {ACCEPTED}") from None
    if not returned:
        raise InputError(f"{file} lists no image. {ACCEPTED}")
    return returned


def _contents(file: Path) -> list[tuple[str, bytes]]:
    """Stops reading at the limits, whatever sizes a zip states."""
    size_bytes = values = 0

    def read(source: IO[bytes]) -> bytes:
        nonlocal size_bytes, values
        blocks = []
        for block in iter(partial(source.read, BLOCK_BYTES), b""):
            blocks.append(block)
            size_bytes, values = size_bytes + len(block), values + sum(map(block.count, b",[{"))
            if size_bytes > MAX_BYTES or values > MAX_VALUES:
                raise InputError(
                    f"{file}: more than {MAX_BYTES >> 20} MiB or {MAX_VALUES:,} values of JSON. "
                    "Export it in parts."
                )
        return b"".join(blocks)

    if not zipfile.is_zipfile(file):
        with file.open("rb") as source:
            return [(str(file), read(source))]
    try:
        with zipfile.ZipFile(file) as archive:
            members = [each for each in archive.infolist() if _holds_boxes(Path(each.filename))]
            # Other methods unpack a whole block at once, however large it becomes.
            if any(
                m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members
            ):
                raise InputError(f"{file}: unsupported compression. Unzip it, and give the JSON.")
            return [(f"{file}: {each.filename}", read(archive.open(each))) for each in members]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{file}: can't unpack it ({error}).") from None


def _holds_boxes(member: Path) -> bool:
    """CVAT and Roboflow write a file for each subset, and Label Studio one."""
    names = ("result.json", "_annotations.coco.json")
    return member.match("instances_*.json") or member.name in names


def _bounds(xs: Sequence[float], ys: Sequence[float]) -> Box:
    return Box(min(xs), min(ys), max(xs), max(ys))


def _of_coco(document: _Coco, where: str) -> Iterator[Returned]:
    images = {image.id: image for image in document.images}
    if len(images) < len(document.images):
        raise InputError(f"{where}: two images have one id, so their boxes can't be told apart.")
    boxes = defaultdict(list)
    for annotation in document.annotations:
        if (image := images.get(annotation.image_id)) is None:
            raise InputError(f"{where}: a box has the unknown image id {annotation.image_id}.")
        if annotation.bbox:
            x, y, width, height = annotation.bbox
            box = Box(x, y, x + width, y + height)
        else:
            outlines = _Outlines(segmentation=annotation.segmentation).segmentation
            box = _bounds(*([px for each in outlines for px in each[axis::2]] for axis in (0, 1)))
        turned = bool(annotation.attributes.get("rotation"))
        boxes[image.id].append(Drawn(box, (image.width, image.height), turned))
    return (Returned(image.file_name, boxes[image.id]) for image in document.images)


def _of_task(task: _Task) -> Returned:
    """Predictions are no one's work, and are ignored."""
    results = (each for work in task.annotations if not work.was_cancelled for each in work.result)
    boxes, other_shape = [], None
    for result in results:
        shape = result.type.removesuffix("labels")
        if shape in BOXLESS_SHAPES:
            other_shape = shape
        elif shape in ("rectangle", "polygon", "ellipse"):
            percent, rotation = _percent_box(shape, result.value)
            width, height = size_px = result.original_width, result.original_height
            box = percent.scaled((width or 0) / 100, (height or 0) / 100)
            boxes.append(Drawn(box, size_px, bool(rotation or result.image_rotation)))
    return Returned(task.data.image, boxes, other_shape)


def _percent_box(shape: str, value: dict[str, Any]) -> tuple[Box, float]:
    """The shape's bounds, and its rotation."""
    if shape == "polygon":
        return _bounds(*zip(*_Polygon.model_validate(value).points, strict=True)), 0
    if shape == "ellipse":
        oval = _Ellipse.model_validate(value)
        x, y, across, down = oval.x, oval.y, oval.radius_x, oval.radius_y
        return Box(x - across, y - down, x + across, y + down), oval.rotation
    it = _Rectangle.model_validate(value)
    return Box(it.x, it.y, it.x + it.width, it.y + it.height), it.rotation
