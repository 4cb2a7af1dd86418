"""What counts for a box where the words name a thing, besides how well it matches the name."""

from collections.abc import Sequence

from torch import Tensor

from deixis_heads.expressions import Expression
from deixis_heads.matches import MATCHES
from deixis_heads.select.layout import BoxLayout
from deixis_heads.select.wholeness import Signs, share_of_object

OF_WHOLENESS = ("body", "surroundings", "large", "small", "group", "part", "cut_off")
SIGNS = (*OF_WHOLENESS, "oblong", "share_of_object", "on_landmark", "size_on_landmark")
"""Stored models hold their weights in this order, so a new sign goes last."""


def signs(
    box_signs: Signs, matches: Tensor, layout: BoxLayout, said: Sequence[Expression]
) -> Signs:
    """(B, K) for each of `SIGNS`. All are zero where the words name a person, or nothing."""
    names_a_thing = matches.new_tensor([[bool(e.kind) and not e.names_a_person] for e in said])
    # "The fork on the table" and "the cap of the jar" are small, and lie in their landmark's box.
    touches_landmark = matches.new_tensor([[each.relation == "with"] for each in said])
    all_signs = {
        **box_signs,
        "oblong": layout.size.log().diff(dim=-1)[..., 0].abs(),
        "share_of_object": share_of_object(matches, layout).log(),
        "on_landmark": touches_landmark * _in_larger_landmark(matches, layout),
        "size_on_landmark": touches_landmark * layout.log_side,
    }
    return {name: all_signs[name] * names_a_thing for name in SIGNS}


def _in_larger_landmark(matches: Tensor, layout: BoxLayout) -> Tensor:
    """(B, K) the share of each box that lies in a landmark of over twice its area."""
    landmark = layout.softmax(2 * matches[..., MATCHES.index("landmark")])
    area = layout.size.prod(dim=-1)
    is_larger = area[:, None] > 2 * area[..., None]
    return (layout.holds.mT * is_larger * landmark[:, None]).sum(dim=-1)
