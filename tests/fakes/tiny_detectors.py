"""Tiny random OWL-ViT and OWLv2 checkpoints."""

from string import ascii_lowercase, digits

import torch
import transformers

from tests.fakes.tiny_checkpoints import LAYERS

SIZE_PX, PATCH_PX = 48, 8
CLASSES = {"owlvit": "OwlViT", "owlv2": "Owlv2"}


def tiny_detector(folder, kind="owlvit"):
    """The `model.backbone` entry of a spec. Its tokenizer takes a letter for a token."""
    letters = [letter + end for letter in ascii_lowercase + digits for end in ("", "</w>")]
    # The text tower finds a text's end by the highest id.
    tokens = ["!", *letters, "<|startoftext|>", "<|endoftext|>"]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    transformers.CLIPTokenizer(vocabulary, [], pad_token="!").save_pretrained(folder)

    config, detector, processor = (
        getattr(transformers, CLASSES[kind] + part)
        for part in ("Config", "ForObjectDetection", "ImageProcessor")
    )
    ends = {"bos_token_id": len(tokens) - 2, "eos_token_id": len(tokens) - 1}
    torch.manual_seed(0)
    model = detector(
        config(
            text_config={"vocab_size": len(tokens), "hidden_size": 16, **ends, **LAYERS},
            vision_config={
                "hidden_size": 24,
                "image_size": SIZE_PX,
                "patch_size": PATCH_PX,
                **LAYERS,
            },
            projection_dim=16,
        )
    )
    # As the library starts them, these heads give huge scores and boxes of no size.
    for layer in (*model.box_head.modules(), *model.class_head.modules()):
        if isinstance(layer, torch.nn.Linear):
            layer.reset_parameters()
    model.save_pretrained(folder)
    processor(size={"height": SIZE_PX, "width": SIZE_PX}).save_pretrained(folder)
    return {"use": "owlvit", "model": str(folder)}
