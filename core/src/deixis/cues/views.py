"""A view is named by its device (`exo`) or, where that has several videos, its stream."""

from collections.abc import Sequence

from deixis.kit.errors import InputError, suggest


def names_view(view: str, video: str) -> bool:
    """Whether `view` is this video's name, or its device's."""
    return view in (video, video.partition(".")[0])


def video_of(view: str, videos: Sequence[str]) -> str:
    """The first of these streams' names that `view` stands for."""
    for video in videos:
        if names_view(view, video):
            return video
    devices = [video.partition(".")[0] for video in videos]
    raise InputError(f'no view "{view}". {suggest(view, devices)}')
