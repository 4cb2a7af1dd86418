"""Still images for outside annotators. A frame number means different frames to different
tools, so each image's name is its id, and `deixis import-boxes` goes by nothing else."""

import io
import textwrap
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from PIL import Image, ImageDraw, ImageFont

from deixis import InputError
from deixis.contracts.exporter import Excerpt, Exporter, Release, ReleasedSession, Still
from deixis.kit import digest, suggest, warn, write_json, write_text
from deixis.samples.masks import to_rle
from deixis.study import in_share
from deixis_exports import CocoOptions

CATEGORY = "referent"
ID_DIGITS = 13
"""Hex digits: 52 bits, which JavaScript holds exactly."""
LABEL_STUDIO_ROOT = "/data/local-files/?d=images/"
LABEL_STUDIO_VIEW = f"""\
<View>
  <Header value="Draw one box around the object that the person means."/>
  <Text name="text" value="$text"/>
  <Image name="image" value="$image" zoom="true"/>
  <RectangleLabels name="box" toName="image" maxUsages="1" canRotate="false">
    <Label value="{CATEGORY}"/>
  </RectangleLabels>
</View>
"""
CAPTION_COLUMNS, CAPTION_PX = 36, 32

Json = dict[str, Any]
Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


class Coco(Exporter):
    for_labelling = True

    def __init__(self, options: CocoOptions) -> None:
        self._options, self.wants_masks = options, options.masks and not options.blind
        self._font()

    def chosen(self, interactions: Collection[str]) -> Collection[str]:
        return in_share(interactions, self._options.share, self._options.seed)

    def export(self, release: Release, folder: Path) -> None:
        (folder / "images").mkdir()
        results = release.map(partial(self._write_session, folder / "images"))
        known = {name for names, _ in results for name in names}
        if unknown := [view for view in self._options.views if view not in known]:
            raise InputError(*(f'coco.views: no view "{v}". {suggest(v, known)}' for v in unknown))
        if not (pairs := [pair for _, pairs in results for pair in pairs]):
            raise InputError(
                "There is no canonical frame to annotate. Mark canonical moments in "
                "`deixis review`, or check `coco.views` and `coco.unlabelled`."
            )
        if not (self._options.font or all(image["caption"].isascii() for image, _ in pairs)):
            warn(
                "The built-in font has only ASCII, so CVAT will show gaps in some transcripts. "
                "Export again with `--set coco.font=FILE.ttf`."
            )
        document = {
            "info": {"description": release.name + " (simulated)" * release.simulated},
            "licenses": [],
            "categories": [{"id": 1, "name": CATEGORY, "supercategory": ""}],
            "images": [image for image, _ in pairs],
            "annotations": [annotation for _, annotation in pairs if annotation],
        }
        write_json(folder / "annotations" / "instances_default.json", document)
        write_json(folder / "label-studio" / "tasks.json", [_task(*pair) for pair in pairs])
        write_text(folder / "label-studio" / "view.xml", LABEL_STUDIO_VIEW)

    def _write_session(
        self, images: Path, session: ReleasedSession
    ) -> tuple[set[str], list[tuple[Json, Json | None]]]:
        """The names that its views go by, and its images with their annotations."""
        known: set[str] = set()
        pairs, font = [], self._font()
        for excerpt in session.excerpts():
            for still in self._chosen(excerpt, known):
                content, name = still.file(), f"{still.id}.jpg"
                (images / name).write_bytes(content)
                related = images / "related_images" / f"{still.id}_jpg"
                _write_caption(related, excerpt.transcript, font)
                width, height = Image.open(io.BytesIO(content)).size
                image: Json = {
                    "id": int(digest(still.id)[:ID_DIGITS], 16),
                    "file_name": name,
                    "width": width,
                    "height": height,
                    "caption": excerpt.transcript,
                    "split": session.split,
                }
                annotation = None if self._options.blind else _annotation(still, image["id"])
                pairs.append((image, annotation))
        return known, pairs

    def _font(self) -> Font:
        file = self._options.font
        try:
            return (
                ImageFont.FreeTypeFont(file, CAPTION_PX)
                if file
                else ImageFont.load_default(CAPTION_PX)
            )
        except OSError as error:
            raise InputError(f"coco.font: can't read {file} as a font ({error}).") from None

    def _chosen(self, excerpt: Excerpt, known: set[str]) -> Iterator[Still]:
        views, unlabelled = self._options.views, self._options.unlabelled
        for still in (each for each in excerpt.stills if each.cut.kind == "video"):
            known |= (names := {still.cut.device, still.cut.name})
            if (not views or names & {*views}) and not (unlabelled and _is_confirmed(still)):
                yield still


def _is_confirmed(still: Still) -> bool:
    return still.box_by not in (None, "model")


def _annotation(still: Still, image_id: int) -> Json | None:
    """No proposal is sent out: one that came back untouched would pass for a person's box."""
    if not (box := still.box_px) or not _is_confirmed(still):
        return None
    annotation = {
        "id": image_id,
        "image_id": image_id,
        "category_id": 1,
        "bbox": [box.x1, box.y1, box.x2 - box.x1, box.y2 - box.y1],
        "area": box.area,
        "segmentation": [],
        "iscrowd": 0,
    }
    mask = still.mask()
    if mask is not None:
        annotation |= {"segmentation": to_rle(mask), "area": int(mask.sum()), "mask_by": "model"}
    return annotation


def _task(image: Json, annotation: Json | None) -> Json:
    address = LABEL_STUDIO_ROOT + quote(image["file_name"])
    task: Json = {"data": {"image": address, "text": image["caption"]}}
    if annotation:
        sides_px = [image["width"], image["height"]] * 2
        percents = (100 * px / side for px, side in zip(annotation["bbox"], sides_px, strict=True))
        value = dict(zip(("x", "y", "width", "height"), percents, strict=True))
        result = {
            "type": "rectanglelabels",
            "from_name": "box",
            "to_name": "image",
            "original_width": image["width"],
            "original_height": image["height"],
            "value": value | {"rotation": 0, "rectanglelabels": [CATEGORY]},
        }
        task["annotations"] = [{"result": [result]}]
    return task


def _write_caption(folder: Path, transcript: str, font: Font) -> None:
    """CVAT has no place for an image's text, but shows its "related images" beside it."""
    text = textwrap.fill(transcript, CAPTION_COLUMNS, max_lines=12) or "(no words)"
    corner = CAPTION_PX, CAPTION_PX
    *_, right, bottom = ImageDraw.Draw(Image.new("L", (1, 1))).textbbox(corner, text, font)
    caption = Image.new("L", (int(right) + CAPTION_PX, int(bottom) + CAPTION_PX), "white")
    ImageDraw.Draw(caption).text(corner, text, "black", font)
    folder.mkdir(parents=True, exist_ok=True)
    caption.save(folder / "transcript.png")
