"""Tiny checkpoints of the other backbones. Each function gives a spec's `model.backbone`."""

import json

import torch
import transformers
from PIL import Image
from safetensors.torch import save_file

from tests.fakes.tiny_checkpoints import LAYERS, MAX_TOKENS, tiny_dual_encoder, tiny_tokenizer

CLIP_VIT = {"image_size": 32, "patch_size": 8, "width": 24, "head_width": 12, "layers": 1}
CLIP_TEXT = {"context_length": MAX_TOKENS, "width": 8, "heads": 2, "layers": 1}
TEXT = {"vocab_size": len(tiny_tokenizer()), "max_position_embeddings": MAX_TOKENS}
LIVELY = {"initializer_range": 0.3}  # at the usual scale, a wrong mask hardly shows


def tiny_clip(folder, vision=CLIP_VIT, text=CLIP_TEXT, **settings):
    import open_clip

    torch.manual_seed(0)
    folder.mkdir(parents=True, exist_ok=True)
    model = {"embed_dim": 16, "vision_cfg": vision, "text_cfg": text, **settings}
    preprocess = {"mean": [0.1, 0.5, 0.9], "std": [0.2, 0.3, 0.4], "resize_mode": "shortest"}
    config = {"model_cfg": model, "preprocess_cfg": preprocess}
    (folder / "open_clip_config.json").write_text(json.dumps(config))
    weights = open_clip.create_model(f"local-dir:{folder}", load_weights=False).state_dict()
    save_file(weights, folder / "open_clip_model.safetensors")
    return {"use": "clip", "model": str(folder)}


def tiny_vilt(folder, **settings):
    torch.manual_seed(0)
    config = transformers.ViltConfig(
        hidden_size=16, image_size=32, patch_size=8, **TEXT, **LAYERS, **LIVELY, **settings
    )
    model = transformers.ViltForMaskedLM(config)
    torch.nn.init.normal_(model.vilt.embeddings.position_embeddings)
    processor = transformers.ViltImageProcessor(size={"shortest_edge": 32}, size_divisor=8)
    _save(folder, model, processor, tiny_tokenizer())
    return {"use": "vilt", "model": str(folder)}


def tiny_blip2(folder, reads_text=True):
    torch.manual_seed(0)
    qformer = {"hidden_size": 16, "use_qformer_text_input": reads_text, **TEXT, **LAYERS, **LIVELY}
    config = transformers.Blip2Config(
        vision_config={"hidden_size": 24, "image_size": 32, "patch_size": 8, **LAYERS, **LIVELY},
        qformer_config=qformer,
        num_query_tokens=2,
        image_text_hidden_size=8,
    )
    processor = transformers.BlipImageProcessor(size={"height": 32, "width": 32})
    _save(folder, transformers.Blip2ForImageTextRetrieval(config), processor, tiny_tokenizer())
    return {"use": "blip2", "model": str(folder)}


def tiny_visualbert(folder, region_width=12):
    torch.manual_seed(0)
    config = transformers.VisualBertConfig(
        hidden_size=16, visual_embedding_dim=region_width, **TEXT, **LAYERS, **LIVELY
    )
    _save(folder / "model", transformers.VisualBertForPreTraining(config))
    resnet = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 12], depths=[1, 1])
    processor = transformers.ConvNextImageProcessor(size={"shortest_edge": 32})
    _save(folder / "extractor", transformers.ResNetForImageClassification(resnet), processor)
    _save(folder / "tokenizer", tiny_tokenizer())
    parts = ("model", "extractor", "tokenizer")
    return {"use": "visualbert", **{part: str(folder / part) for part in parts}}


def _save(folder, *parts):
    for part in parts:
        part.save_pretrained(folder)


TINY_BACKBONES = {
    "dual-encoder": tiny_dual_encoder,
    "clip": tiny_clip,
    "vilt": tiny_vilt,
    "blip2": tiny_blip2,
    "visualbert": tiny_visualbert,
}


def noise(width, height):
    generator = torch.Generator().manual_seed(width * height)
    pixels = torch.randint(256, (height, width, 3), dtype=torch.uint8, generator=generator)
    return Image.fromarray(pixels.numpy())
