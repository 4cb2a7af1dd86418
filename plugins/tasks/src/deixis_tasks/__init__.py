"""Deixis tasks, boxes and choices, with their metrics and baselines."""

from deixis import Component, hookimpl

CONTRACT_VERSION = 1


@hookimpl
def deixis_tasks() -> list[Component]:
    return [
        Component(
            "boxes",
            "deixis_tasks.boxes:Boxes",
            summary="The answer is a box around the object that the speaker means.",
            needs=("boxes",),
        ),
        Component(
            "choices",
            "deixis_tasks.choices:Choices",
            summary="The answer is one of a question's options.",
            needs=("choices",),
        ),
    ]


@hookimpl
def deixis_metrics() -> list[Component]:
    return [
        *(
            Component(
                f"iou{percent}",
                f"deixis_tasks.boxes:Iou{percent}",
                summary=f"Intersection over union with the true box is at least {percent}%.",
                needs=("boxes",),
            )
            for percent in (25, 50, 75)
        ),
        Component(
            "centre",
            "deixis_tasks.boxes:Centre",
            summary="The centre of the predicted box lies in the true box.",
            needs=("boxes",),
        ),
        Component(
            "accuracy",
            "deixis_tasks.choices:Accuracy",
            summary="The chosen option is the right one.",
            needs=("choices",),
        ),
    ]
