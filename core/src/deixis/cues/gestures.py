"""An interaction's pointing gestures, from its speaker's skeleton or from the tracked frames."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from deixis.cues.phases import Floats, HandPath, phases_in
from deixis.cues.pointing import ARMS, OBSERVED, Arm, gesture_of
from deixis.cues.recorded import SessionCues, among, speaker_of
from deixis.cues.seen import from_frame
from deixis.samples import Box
from deixis.samples.people import Person
from deixis.sessions.frames import FrameStream
from deixis.sessions.items import Body
from deixis.sessions.streams import Stream
from deixis.study.gestures import Hand, Phases
from deixis.study.interactions import Interaction
from deixis.study.timeline import Timeline, Track

REACH_NS = 2_500_000_000
"""How far beyond its interaction a gesture is followed."""
ADULT_MM = 1700
HANDS: tuple[Hand, ...] = ("left", "right")
SUFFIXES: dict[Hand | None, str] = {"left": "_LEFT", "right": "_RIGHT", None: ""}
"""Of a tracker's joints. A hand that is seen without its body has no side."""


def gestures_of(timeline: Timeline, interaction: Interaction) -> tuple[Phases[int], ...]:
    """The phases of each pointing gesture that is held during an interaction, in session time.

    A person's correction wins. Otherwise they are from the first skeleton or view that shows any,
    and may begin or end outside the interaction.
    """
    if interaction.gestures is not None:
        return interaction.gestures
    if {cue.ray_px for cue in interaction.cues if cue.ray_px} == {"none"}:
        return ()
    for found in gestures_by_source(timeline, interaction):
        if timed := [gesture for gesture in found if gesture.seen_times]:
            return tuple(sorted(timed, key=lambda gesture: gesture.seen_times[0]))
    return ()


def gestures_by_source(timeline: Timeline, interaction: Interaction) -> Iterator[list[Phases[int]]]:
    """What each skeleton and view shows, with the gestures of which no phase begins or ends."""
    span_ns = interaction.start_ns, interaction.end_ns
    for paths in _paths(timeline, interaction):
        yield [gesture for path in paths for gesture in phases_in(path, *span_ns)]


def _paths(timeline: Timeline, interaction: Interaction) -> Iterator[list[HandPath]]:
    """The speaker's hands, by each skeleton and then each view. Glasses move with the head."""
    for skeletons in timeline.of_kind("skeleton"):
        bodies = _speaker_bodies(timeline, skeletons, interaction)
        yield [skeleton_path(bodies, hand, arm) for hand, arm in zip(HANDS, ARMS, strict=True)]
    for view in timeline.people:
        video = timeline[view]
        if not timeline.session.of_kind("gaze", video.stream.device):
            frames = _speaker_frames(timeline, video, interaction)
            yield [tracked_path(frames, hand) for hand in SUFFIXES]


def _speaker_bodies(
    timeline: Timeline, skeletons: Track[Stream], interaction: Interaction
) -> list[tuple[int, Body]]:
    start_ns, end_ns = interaction.start_ns, interaction.end_ns
    cues, who = SessionCues(timeline, [interaction]), None
    for video in timeline.of_kind("video", skeletons.stream.device):
        picked = cues.picked_body(video, cues.picked(video, start_ns))
        who = who if picked is None else picked
    during = speaker_of(skeletons, start_ns, end_ns, who)
    if not during:
        return []
    who = during[0][1].id
    before = speaker_of(skeletons, start_ns - REACH_NS, start_ns, who)
    return [*before, *during, *speaker_of(skeletons, end_ns, end_ns + REACH_NS, who)]


def skeleton_path(bodies: Sequence[tuple[int, Body]], hand: Hand, arm: Arm) -> HandPath:
    """A body tracker also places joints that it can't see. Those frames are left out."""
    seen = [
        (time_ns, body)
        for time_ns, body in bodies
        if body.confidence[arm.wrist] >= OBSERVED and body.confidence[arm.shoulder]
        if math.isfinite(body.joints_mm[arm.wrist, 0] + body.joints_mm[arm.shoulder, 0])
    ]

    def points(frame: int) -> bool:
        gesture = gesture_of(seen[frame][1])
        return gesture is not None and gesture.arm == arm

    times_ns = np.array([time_ns for time_ns, _ in seen], np.int64)
    wrists_mm = np.array([body.joints_mm[arm.wrist] for _, body in seen], float)
    shoulders_mm = np.array([body.joints_mm[arm.shoulder] for _, body in seen], float)
    return HandPath(hand, times_ns, wrists_mm, shoulders_mm, points)


def _speaker_frames(
    timeline: Timeline, video: Track[FrameStream], interaction: Interaction
) -> list[tuple[int, Person]]:
    """The speaker in each tracked frame: whoever was picked, or else points most clearly."""
    start_ns, end_ns = interaction.start_ns, interaction.end_ns
    tracked = timeline.people[video.name]
    indices = video.between(start_ns - REACH_NS, end_ns + REACH_NS).tolist()
    frames = [(int(video.times_ns[index]), tracked[index]) for index in indices if index in tracked]
    picked = SessionCues(timeline, [interaction]).picked(video, start_ns)
    picked = picked or _clearest_pointer([each for each in frames if start_ns <= each[0] < end_ns])
    if picked is None:
        return []
    return [(time_ns, person) for time_ns, people in frames for person in among(people, picked)]


def _clearest_pointer(frames: Sequence[tuple[int, Sequence[Person]]]) -> tuple[int, Box] | None:
    pointers = []
    for time_ns, people in frames:
        cues = from_frame(people).cues
        if cues.speaker_px:
            pointers.append((cues.certainty, time_ns, cues.speaker_px))
    return max(pointers)[1:] if pointers else None


def tracked_path(frames: Sequence[tuple[int, Person]], hand: Hand | None) -> HandPath:
    """One person's wrist in a view, at the scale that an adult of their apparent height gives."""
    wrist, shoulder = (joint + SUFFIXES[hand] for joint in ("WRIST", "SHOULDER"))
    seen = [(time_ns, person) for time_ns, person in frames if wrist in person.joints_px]
    with_shoulder = [(time_ns, person) for time_ns, person in seen if shoulder in person.joints_px]
    has_shoulder = 2 * len(with_shoulder) > len(seen)
    seen = with_shoulder if has_shoulder else seen
    people = [person for _, person in seen]
    mm_per_px = ADULT_MM / max(np.median([person.height_px for person in people] or [1]), 1)

    def places_mm(joint: str) -> Floats:
        return np.array([np.multiply(each.joints_px[joint], mm_per_px) for each in people], float)

    times_ns = np.array([time_ns for time_ns, _ in seen], np.int64)
    shoulders_mm = places_mm(shoulder) if has_shoulder else None
    points = partial(_points_with, hand, people)
    return HandPath(hand, times_ns, places_mm(wrist), shoulders_mm, points)


def _points_with(hand: Hand | None, frames: Sequence[Person], frame: int) -> bool:
    """Whether they point, and their ray ends nearer to this hand than to the other."""
    person = frames[frame]
    rays = from_frame([person]).cues.rays
    if not rays:
        return False
    ray, joints_px = rays[0], person.joints_px
    of_hands = (name for name in joints_px if name.startswith(("WRIST", "HANDTIP")))
    nearest = min(of_hands, key=lambda name: math.dist(joints_px[name], (ray.x1, ray.y1)))
    return nearest in (f"WRIST{SUFFIXES[hand]}", f"HANDTIP{SUFFIXES[hand]}")
