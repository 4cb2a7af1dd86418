"""What the page says about an export's blurring of one interaction."""

from typing import Any

from deixis.contracts.exporter import blurred_parts, why_faces_stay
from deixis.spec import Spec
from deixis.study import Interaction, Study


def blur_notes(spec: Spec, study: Study, interaction: Interaction) -> dict[str, Any]:
    """A flag for each view in which a blur covers the target or the pointing hand, and why faces
    stay `sharp` if they do."""
    covered = {(part.view, part.what): None for part in blurred_parts(spec, study, interaction)}
    flags = [
        {
            "name": "blur_covers",
            "title": f"A blur covers the {what} in {view}",
            "advice": "See it with Shift+H. Choose another frame with C, or reject this.",
        }
        for view, what in covered
    ]
    return {"flags": flags, "sharp": why_faces_stay(spec, study, interaction.session)}
