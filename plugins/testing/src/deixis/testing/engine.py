"""The engine contract as a check."""

import torch

from deixis.learn import Engine
from deixis.learn.towers import Conversions
from deixis.testing.tiny import TINY, TinyBackbone, pooled

__all__ = ["check_engine"]

LEAST_COSINE = 0.99


@torch.no_grad()
def check_engine(engine: Engine, in_int8: bool = False) -> None:
    """Checks that a tiny transformer's converted towers agree with torch on later inputs too."""
    plain, converted = TinyBackbone(), TinyBackbone()
    Conversions(engine, TINY, in_int8).attach(converted)
    for texts in (["a"], ["b"], ["the red cup on the left", "a box", "that one"]):
        expected, given = (pooled(each, *texts) for each in (plain, converted))
        assert given.shape == expected.shape, "a tower must take inputs of any size"
        assert given.dtype == expected.dtype, "a tower must give the types that it does in torch"
        cosine = torch.cosine_similarity(given, expected).min()
        assert cosine > LEAST_COSINE, "a tower must compute what it does in torch, for any input"
