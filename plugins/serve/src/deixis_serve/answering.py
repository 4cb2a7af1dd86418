"""Answers one form, as `deixis predict --json` would."""

from typing import Any

from PIL import Image

from deixis import InputError
from deixis.contracts.transcriber import Transcriber
from deixis.geometry import read_rgbd
from deixis.inference import Conversation, LoadedModel, Sight
from deixis.plugins import Part
from deixis_serve.clips import decode_clip
from deixis_serve.conversations import REPLY_S, Conversations, Talk
from deixis_serve.form import NEW, Form


class Answerer:
    """Use it from one thread."""

    def __init__(self, model: LoadedModel, transcriber: Part | None) -> None:
        self._model = model
        self._transcriber: Transcriber | None = transcriber.build() if transcriber else None
        self.conversations = Conversations()
        if model.streams:
            raise InputError("This model needs `data.streams`, which `serve` doesn't take.")

    def warm_up(self) -> None:
        """The transcriber loads only when a client first sends a sound."""
        self._model.predict(Image.new("RGB", (64, 64)), "a cup")
        self._model.shapes.warm_up()

    def answer(self, form: Form) -> dict[str, Any]:
        talk = None
        if form.conversation not in (None, NEW):
            talk = self.conversations.find(str(form.conversation))
        text = self._transcribe(form.sound) if form.text is None else form.text
        heard = {} if form.sound is None else {"transcript": text}
        sight, depth = self._scene(form, talk)
        given = form.model_dump(include={"ray", "gaze", "pointing", "perspective", "mask"}) | depth
        if form.conversation is None:
            return self._model.predict(sight, text, **given).to_json() | heard
        talk = talk or Talk(Conversation(self._model, reply_s=REPLY_S), sight, depth)
        prediction = talk.conversation.predict(sight, text, **given)
        talk.sight, talk.depth = sight, depth
        self.conversations.keep(talk)
        return prediction.to_json() | heard | {"conversation": talk.id}

    def _scene(self, form: Form, talk: Talk | None) -> tuple[Sight, dict[str, Any]]:
        """The form's image and depth, or else the conversation's last."""
        pixels, depth = form.pixels(), {}
        if pixels is not None:
            sight = self._model.see(pixels, pointing=form.pointing and form.ray is None)
        else:
            assert talk is not None
            sight, depth = talk.sight, talk.depth
        if form.depth is not None and form.intrinsics is not None:
            size_px = sight.picture.width, sight.picture.height
            names = "`intrinsics`", "`depth_unit_mm`"
            depth_mm, camera = read_rgbd(
                form.depth, form.intrinsics, size_px, form.depth_unit_mm, names
            )
            depth = {"depth": depth_mm, "camera": camera}
        return sight, depth

    def _transcribe(self, clip: bytes | None) -> str:
        if self._transcriber is None:
            raise InputError("sound: this server has no transcriber. Send `text`.")
        (transcript,) = self._transcriber.transcribe([decode_clip(clip or b"")])
        if not transcript.text:
            raise InputError("sound: no words were heard in it.")
        return transcript.text
