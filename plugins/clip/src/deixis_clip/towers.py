"""Tokens from OpenCLIP's towers, which return only an embedding.

Each token goes through the final norm and projection that the embedding goes through, so both
lie in the model's shared space. Each function gives tokens (R, N, D) and embeddings (R, D).
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from open_clip.hf_model import HFTextEncoder
from open_clip.modified_resnet import ModifiedResNet
from open_clip.timm_model import TimmModel
from torch import Tensor, nn


def image_tokens(model: Any, pixels: Tensor) -> tuple[Tensor, Tensor]:
    tower = model.visual
    if isinstance(tower, TimmModel):
        return _timm_tokens(tower, pixels)
    if isinstance(tower, ModifiedResNet):
        with _outputs_of(tower.layer4) as maps:
            pooled = tower(pixels)
        pool = tower.attnpool
        places = maps[0].flatten(2).transpose(1, 2) + pool.positional_embedding[1:]
        return pool.c_proj(pool.v_proj(places)), pooled
    tower.output_tokens = True
    pooled, tokens = tower(pixels)
    if tower.final_ln_after_pool and tower.attn_pool is None:
        tokens = tower.ln_post(tokens)
    return _projected(tokens, tower.proj), pooled


def text_tokens(model: Any, ids: Tensor) -> tuple[Tensor, Tensor]:
    tower = getattr(model, "text", model)
    if tower is model and model.attn_mask is not None and model.text_pool_type == "argmax":
        return _causal_tokens(model, ids)
    # CoCa norms only the class token that it appends, so its words are taken before the norm.
    appends_class = getattr(tower, "cls_emb", None) is not None
    is_hf = isinstance(tower, HFTextEncoder)
    with _outputs_of(tower.transformer if is_hf or appends_class else tower.ln_final) as states:
        pooled = model.encode_text(ids, normalize=False)
    if is_hf:
        return tower.proj(states[0].last_hidden_state), pooled
    tokens = tower.ln_final(states[0][:, :-1]) if appends_class else states[0][:, -ids.shape[1] :]
    return _projected(tokens, tower.text_projection), pooled


def _causal_tokens(model: Any, ids: Tensor) -> tuple[Tensor, Tensor]:
    """No token sees a later one, so the padding is left out. It is most of CLIP's 77 places."""
    ends = ids.argmax(dim=-1)
    length = int(ends.max()) + 1
    states = model.token_embedding(ids[:, :length]) + model.positional_embedding[:length]
    states = model.transformer(states, attn_mask=model.attn_mask[:length, :length])
    tokens = _projected(model.ln_final(states), model.text_projection)
    return tokens, tokens[range(len(ids)), ends]


def _timm_tokens(tower: Any, pixels: Tensor) -> tuple[Tensor, Tensor]:
    """timm's heads pool as they project, so each place goes through as an image of its own."""
    trunk = tower.trunk
    states = trunk.forward_features(pixels)
    if states.ndim == 3:
        prefix = getattr(trunk, "num_prefix_tokens", 0)
        places = states[:, prefix:].flatten(0, 1)[:, None].expand(-1, prefix + 1, -1)
    elif getattr(trunk, "output_fmt", None) == "NHWC":
        places = states.flatten(0, 2)[:, None, None]
    else:
        places = states.permute(0, 2, 3, 1).flatten(0, 2)[..., None, None]
    tokens, pooled = (tower.head(trunk.forward_head(each)) for each in (places, states))
    return tokens.unflatten(0, (len(pixels), -1)), pooled


def _projected(tokens: Tensor, projection: nn.Module | Tensor | None) -> Tensor:
    if projection is None:
        return tokens
    return tokens @ projection if isinstance(projection, Tensor) else projection(tokens)


@contextmanager
def _outputs_of(module: nn.Module) -> Iterator[list[Any]]:
    outputs: list[Any] = []
    with module.register_forward_hook(lambda _module, _inputs, output: outputs.append(output)):
        yield outputs
