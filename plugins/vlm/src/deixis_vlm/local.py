"""Runs the model in this process, with transformers."""

from pathlib import Path

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor

from deixis.learn import load_model, load_preprocessor, torch_device
from deixis_vlm.questions import Prompt
from deixis_vlm.replies import Reply


class LocalModel:
    def __init__(
        self, checkpoint: Path | str, max_tokens: int, device: str, precision: str
    ) -> None:
        """With precision `auto`, a GPU takes the checkpoint's own, and a CPU float32."""
        where = torch_device(device)
        if precision in ("auto", "int8"):
            precision = "float32" if where.type == "cpu" else "auto"
        self._processor = load_preprocessor(AutoProcessor, checkpoint)
        self._model = load_model(AutoModelForImageTextToText, checkpoint, dtype=precision).to(where)
        self._max_tokens = max_tokens

    @torch.inference_mode()
    def ask(self, question: Prompt) -> Reply:
        processor, model = self._processor, self._model
        if processor.chat_template:
            inputs = processor.apply_chat_template(
                question.messages({"type": "image", "image": question.image}),
                add_generation_prompt=True,
                tokenize=True,
                return_dict=True,
                return_tensors="pt",
            )
        else:
            text = f"<image>{question.turns[0]}"
            inputs = processor(text=text, images=question.image, return_tensors="pt")
        inputs = inputs.to(model.device, dtype=model.dtype)
        [tokens] = model.generate(**inputs, max_new_tokens=self._max_tokens, do_sample=False)
        reply = tokens[inputs["input_ids"].shape[1] :]
        text = str(processor.decode(reply, skip_special_tokens=True))
        has_ended = int(reply[-1]) in processor.tokenizer.all_special_ids
        return Reply(text, len(reply) >= self._max_tokens and not has_ended)
