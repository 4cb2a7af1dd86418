import pytest
import torch
from torch import nn

from deixis.plugins import Registry
from deixis.testing.residual import check_residual
from deixis.testing.tensors import WIDTHS, random_features
from deixis_mures.attention import FoldedAttention


def reinforce(name, **options):
    torch.manual_seed(0)
    residual = Registry().part("residual", name, options).build(WIDTHS)
    original = random_features(3)
    projected = {modality: torch.randn(3, width) for modality, width in WIDTHS.items()}
    return residual, projected, original


@pytest.mark.parametrize("heads", [1, 4])
def test_folded_attention_equals_multihead_attention_with_padding_and_gradients(heads):
    torch.manual_seed(0)
    reference = nn.MultiheadAttention(32, heads, batch_first=True).double()
    nn.init.normal_(reference.in_proj_bias)
    nn.init.normal_(reference.out_proj.bias)

    def as_folded(of):
        query, key, value = of(reference.in_proj_weight).chunk(3)
        query_bias, _, value_bias = of(reference.in_proj_bias).chunk(3)
        return {
            "query.weight": query,
            "query.bias": query_bias,
            "key.weight": key,
            "value.weight": value,
            "value.bias": value_bias,
            "output.weight": of(reference.out_proj.weight),
            "output.bias": of(reference.out_proj.bias),
        }

    folded = FoldedAttention(32, heads).double()
    folded.load_state_dict(as_folded(lambda weights: weights))
    mask = torch.arange(9) < torch.tensor([9, 4, 1])[:, None]
    query, tokens = torch.randn(3, 32).double(), torch.randn(3, 9, 32).double()
    ours, theirs = ([each.clone().requires_grad_() for each in (query, tokens)] for _ in range(2))

    output = folded(*ours, mask)
    expected = reference(theirs[0][:, None], theirs[1], theirs[1], key_padding_mask=~mask)[0][:, 0]
    torch.testing.assert_close(output, expected)
    for each in (output, expected):
        each.square().sum().backward()
    torch.testing.assert_close([each.grad for each in ours], [each.grad for each in theirs])
    gradients = {name: weights.grad for name, weights in folded.named_parameters()}
    torch.testing.assert_close(gradients, as_folded(lambda weights: weights.grad))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("none", {}),
        ("vanilla", {}),
        ("mures", {}),
        ("mures", {"keys": "pooled"}),
        ("mures", {"modalities": "vision"}),
    ],
)
def test_the_contract_holds(name, options):
    check_residual(Registry().part("residual", name, options).build)


def test_vanilla_adds_the_pooled_vector():
    residual, projected, original = reinforce("vanilla")
    expected = {m: projected[m] + original[m].pooled for m in WIDTHS}
    torch.testing.assert_close(residual(projected, original), expected)


def test_a_modality_that_is_not_listed_gets_no_residual():
    residual, projected, original = reinforce("mures", modalities=["language"])
    result = residual(projected, original)
    assert torch.equal(result["vision"], projected["vision"])
    assert not torch.allclose(result["language"], projected["language"])


@pytest.mark.parametrize(("keys", "query_matters"), [("tokens", True), ("pooled", False)])
def test_the_query_matters_only_over_tokens(keys, query_matters):
    residual, projected, original = reinforce("mures", keys=keys)
    queries = (projected, {modality: -each for modality, each in projected.items()})
    first, second = (residual(query, original)["vision"] - query["vision"] for query in queries)
    assert torch.allclose(first, second, atol=1e-5) != query_matters
