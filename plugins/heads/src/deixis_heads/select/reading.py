"""What the head hands to the policy about one sample, besides its odds."""

from dataclasses import dataclass

from torch import Tensor

from deixis.samples import Ray
from deixis_heads.expressions import Expression
from deixis_heads.select.conditions import Scene


@dataclass(frozen=True)
class Reading:
    """What the head made of one sample's words, cues and K candidates."""

    said: Expression
    scene: Scene
    met: Tensor
    """(K,) the probability that each box meets the words' conditions."""
    notes: list[str]
    whole: Tensor
    """(K,) the probability that each box holds one whole object that someone might ask for."""
    names: Tensor | None
    """(K, NAMES) logits of what each box holds, if the backbone gives them."""
    means_excluded: float = 0.0
    """The probability that the speaker means something that is excluded."""
    gesture_chance: float = 0.0
    """That the speaker points or looks at something."""
    rays: tuple[Ray, ...] = ()
    """The one that best explains the answer comes first."""
