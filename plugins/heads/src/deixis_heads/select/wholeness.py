"""Whether each box holds one whole object, such as someone might ask for by "that one"."""

from torch import Tensor
from torch.nn.functional import normalize

from deixis.cues.weights import weighted
from deixis.samples import SAME_OBJECT_IOU
from deixis_heads.matches import MATCHES, NAMES, name_logits
from deixis_heads.select.layout import BoxLayout, area_of
from deixis_heads.things import SURROUNDINGS

Signs = dict[str, Tensor]

LARGE = 0.1
"""A share of the image."""


def signs(scores: Tensor, matches: Tensor, layout: BoxLayout) -> Signs:
    """(B, K) each, from the candidates' scores and those of them that are `MATCHES`."""
    pointable = matches[..., MATCHES.index("pointable")]
    body_lead = matches[..., MATCHES.index("body")] - pointable
    log_area = (area_of(layout.boxes) / LARGE).log()
    logits = name_logits(scores)
    names = scores.new_zeros(*pointable.shape, len(NAMES)) if logits is None else logits.softmax(-1)
    group = layout.is_a_group(
        pointable, alike=normalize(names, dim=-1) @ normalize(names, dim=-1).mT
    )
    # In clutter a detector is sure of nothing, so a box is compared with the image's best. Near
    # that, a better match adds nothing: people don't prefer what a detector knows.
    behind = layout.below_best(pointable[..., None])[..., 0]
    return {
        "thing": (behind + 1).clamp(-4, 0),
        "nameable": names.amax(dim=-1),
        "body": (2 * (body_lead + 1)).sigmoid(),
        "surroundings": names[..., [NAMES.index(name) for name in SURROUNDINGS]].sum(dim=-1),
        "large": log_area.clamp(min=0),
        "small": -log_area.clamp(max=0) / 2,
        "group": group,
        "part": layout.is_a_part(pointable, single=1 - group),
        "cut_off": layout.at_the_edges.sum(dim=-1),
    }


def log_chances(box_signs: Signs, matches: Tensor, layout: BoxLayout) -> Tensor:
    """(B, K) up to a constant. An object counts once, though a large one has many boxes."""
    logits: Tensor = weighted("object", box_signs)
    return logits + share_of_object(matches, layout).log()


def share_of_object(matches: Tensor, layout: BoxLayout) -> Tensor:
    """(B, K) each box's share among the boxes of the same object."""
    pointable = matches[..., MATCHES.index("pointable")]
    lead = (pointable[:, None] - pointable[..., None]).clamp(max=10)
    together = ((layout.iou >= SAME_OBJECT_IOU) * lead.exp()).sum(dim=-1)
    return 1 / together.clamp(min=1)


def is_whole(box_signs: Signs) -> Tensor:
    """(B, K) from 0 to 1: whether a box is worth naming in a question, whatever its size."""
    whole = (box_signs["thing"] / 2).exp()
    for flaw in ("body", "surroundings", "group", "part"):
        whole = whole * (1 - box_signs[flaw])
    return whole
