"""Reads what CVAT or Label Studio exported: COCO, or Label Studio's own JSON."""

import json
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from deixis import InputError
from deixis.kit import problems_of
from deixis.samples import Box

MAX_BYTES = 1 << 29
ACCEPTED = 'Export "COCO 1.0" from CVAT, or "JSON" or "COCO" from Label Studio.'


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


class _Json(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _Image(_Json):
    id: int | str
    file_name: str
    width: float | None = None
    height: float | None = None


class _Annotation(_Json):
    image_id: int | str
    bbox: tuple[float, float, float, float]
    attributes: dict[str, Any] = {}


class _Coco(_Json):
    images: list[_Image]
    annotations: list[_Annotation]


class _Rectangle(_Json):
    """In percent of the image's sides."""

    x: float
    y: float
    width: float
    height: float
    rotation: float = 0


class _Result(_Json):
    type: str
    value: dict[str, Any] = {}
    original_width: float | None = None
    original_height: float | None = None
    image_rotation: float = 0


class _Work(_Json):
    result: list[_Result]
    was_cancelled: bool = False


class _Picture(_Json):
    image: str


class _Task(_Json):
    data: _Picture
    annotations: list[_Work] = []


def read_returned(file: Path) -> list[Returned]:
    if not file.is_file():
        raise InputError(f"{file}: no such file. Give the annotators' JSON file, or their zip.")
    returned: list[Returned] = []
    for where, content in _contents(file):
        try:
            document = json.loads(content)
            if isinstance(document, list):
                returned += map(_of_task, TypeAdapter(list[_Task]).validate_python(document))
            else:
                returned += _of_coco(_Coco.model_validate(document), where)
        except ValidationError as error:
            raise InputError(f"{where}: {next(problems_of(error))} {ACCEPTED}") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{where}: not JSON ({error}). {ACCEPTED}") from None
    if not returned:
        raise InputError(f"{file} lists no image. {ACCEPTED}")
    return returned


def _contents(file: Path) -> Iterator[tuple[str, bytes]]:
    if not zipfile.is_zipfile(file):
        _check_size(file, file.stat().st_size)
        yield str(file), file.read_bytes()
        return
    try:
        with zipfile.ZipFile(file) as archive:
            members = [each for each in archive.infolist() if _holds_boxes(Path(each.filename))]
            _check_size(file, sum(each.file_size for each in members))
            for member in members:
                yield f"{file}: {member.filename}", archive.read(member)
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(f"{file}: can't unpack it ({error}).") from None


def _holds_boxes(member: Path) -> bool:
    """CVAT writes a file for each subset, and Label Studio one."""
    return member.match("instances_*.json") or member.name == "result.json"


def _check_size(file: Path, size_bytes: int) -> None:
    if size_bytes > MAX_BYTES:
        raise InputError(f"{file}: more than {MAX_BYTES >> 20} MiB of JSON. Export it in parts.")


def _of_coco(document: _Coco, where: str) -> Iterator[Returned]:
    images = {image.id: image for image in document.images}
    if len(images) < len(document.images):
        raise InputError(f"{where}: two images have one id, so their boxes can't be told apart.")
    boxes = defaultdict(list)
    for annotation in document.annotations:
        if (image := images.get(annotation.image_id)) is None:
            raise InputError(f"{where}: a box is of the unknown image id {annotation.image_id}.")
        x, y, width, height = annotation.bbox
        box, turned = Box(x, y, x + width, y + height), bool(annotation.attributes.get("rotation"))
        boxes[image.id].append(Drawn(box, (image.width, image.height), turned))
    return (Returned(image.file_name, boxes[image.id]) for image in document.images)


def _of_task(task: _Task) -> Returned:
    """Predictions are no one's work, and are ignored."""
    results = (each for work in task.annotations if not work.was_cancelled for each in work.result)
    boxes = []
    for result in (each for each in results if each.type in ("rectanglelabels", "rectangle")):
        it = _Rectangle.model_validate(result.value)
        width, height = size_px = result.original_width, result.original_height
        percent = Box(it.x, it.y, it.x + it.width, it.y + it.height)
        box = percent.scaled((width or 0) / 100, (height or 0) / 100)
        boxes.append(Drawn(box, size_px, bool(it.rotation or result.image_rotation)))
    return Returned(task.data.image, boxes)
