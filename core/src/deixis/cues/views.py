"""A view is named by its device (`exo`) or, where that has several videos, its stream."""

from collections.abc import Sequence

from deixis.kit.errors import InputError, suggest


def video_of(view: str, videos: Sequence[str]) -> str:
    """The first of these streams' names that `view` stands for."""
    devices = [video.partition(".")[0] for video in videos]
    for video, device in zip(videos, devices, strict=True):
        if view in (video, device):
            return video
    raise InputError(f'no view "{view}". {suggest(view, devices)}')
