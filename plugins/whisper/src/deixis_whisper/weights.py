"""Loads openai-whisper's own `.pt` files, and folders in the layout of the hub."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from whisper.model import ModelDimensions, Whisper

from deixis import InputError
from deixis.kit import read_json

DIMENSIONS = {
    "n_mels": "num_mel_bins",
    "n_vocab": "vocab_size",
    "n_audio_ctx": "max_source_positions",
    "n_audio_state": "d_model",
    "n_audio_head": "encoder_attention_heads",
    "n_audio_layer": "encoder_layers",
    "n_text_ctx": "max_target_positions",
    "n_text_state": "d_model",
    "n_text_head": "decoder_attention_heads",
    "n_text_layer": "decoder_layers",
}
RENAMED = {
    "model.": "",
    "layers": "blocks",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "final_layer_norm": "mlp_ln",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "_layer_norm": "_ln",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "embed_tokens": "token_embedding",
    "embed_positions.weight": "positional_embedding",
}


def load_whisper(path: Path) -> Whisper:
    """On the CPU, in float32."""
    try:
        return _from_folder(path) if path.is_dir() else _from_file(path)
    except Exception as error:  # each format's reader has errors of its own
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{path}: no Whisper weights ({type(error).__name__}: {cause}). Give a .pt file of "
            "openai-whisper's, or a folder with config.json and model.safetensors."
        ) from error


def _from_file(file: Path) -> Whisper:
    saved = _read(file)
    return _built(saved["dims"], saved["model_state_dict"])


def _from_folder(folder: Path) -> Whisper:
    config = read_json(folder / "config.json")
    files = sorted(folder.glob("model*.safetensors")) or sorted(folder.glob("pytorch_model*.bin"))
    weights = {
        _renamed(name): tensor
        for file in files
        if "fp32" not in file.name  # large-v3 keeps a second copy
        for name, tensor in _read(file).items()
        if name != "proj_out.weight"  # tied to the token embedding
    }
    model = _built({ours: config[theirs] for ours, theirs in DIMENSIONS.items()}, weights)
    generation = folder / "generation_config.json"
    if generation.exists() and (heads := read_json(generation).get("alignment_heads")):
        chosen = torch.zeros(model.alignment_heads.shape, dtype=torch.bool)
        chosen[tuple(torch.tensor(heads).T)] = True
        model.alignment_heads = chosen.to_sparse()
    return model


def _read(file: Path) -> Any:
    if file.suffix == ".safetensors":
        return load_file(file)
    return torch.load(file, map_location="cpu", weights_only=True)


def _renamed(name: str) -> str:
    for theirs, ours in RENAMED.items():
        name = name.replace(theirs, ours)
    return name


def _built(dimensions: dict[str, int], weights: dict[str, torch.Tensor]) -> Whisper:
    # Its random first weights mustn't move the generator that training is seeded with.
    with torch.random.fork_rng(devices=[]):
        model = Whisper(ModelDimensions(**dimensions))
    model.load_state_dict(weights)
    return model.eval()
