"""Real transformers classes with tiny random weights, saved as checkpoints."""

import torch
from transformers import (
    BertConfig,
    BertModel,
    BertTokenizer,
    ViTConfig,
    ViTImageProcessor,
    ViTModel,
)

WORDS = "the a of on left right red green blue cup box square circle which is it"
LAYERS = {"num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
MAX_TOKENS = 24


def tiny_vit(folder, seed=0):
    torch.manual_seed(seed)
    config = ViTConfig(hidden_size=32, image_size=32, patch_size=8, **LAYERS)
    ViTModel(config, add_pooling_layer=False).save_pretrained(folder)
    ViTImageProcessor(size={"height": 32, "width": 32}).save_pretrained(folder)
    return folder


def tiny_tokenizer():
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.split()]
    return BertTokenizer({token: number for number, token in enumerate(tokens)})


def tiny_bert(folder):
    torch.manual_seed(0)
    tokenizer = tiny_tokenizer()
    tokenizer.save_pretrained(folder)
    config = BertConfig(
        vocab_size=len(tokenizer), hidden_size=16, max_position_embeddings=MAX_TOKENS, **LAYERS
    )
    BertModel(config).save_pretrained(folder)
    return folder


def tiny_dual_encoder(folder):
    """The `model.backbone` entry of a spec."""
    vision, text = tiny_vit(folder / "vit"), tiny_bert(folder / "bert")
    return {"use": "dual-encoder", "vision": str(vision), "text": str(text)}
