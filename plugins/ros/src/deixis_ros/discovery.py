"""Finds out which topics a running robot publishes, and which of them to take."""

import time

from deixis import InputError
from deixis.kit import suggest
from deixis_ros import RosSensorOptions
from deixis_ros.cameras import TRANSPORT
from deixis_ros.dds import Node, Publisher
from deixis_ros.messages import COMPRESSED_IMAGE, READABLE, STREAMED

STRING = "std_msgs/msg/String"
POLL_S = 0.05
STRAGGLERS_S = 0.5
"""After one program of the robot has answered, how long the others are waited for."""
SHOWN_TOPICS = 20


def discover(node: Node, options: RosSensorOptions) -> dict[str, Publisher]:
    """Waits for the topics that the options name, or else for any that can be used."""
    named, deadline_s = options.topics, time.monotonic() + options.timeout_s
    while time.monotonic() < deadline_s:
        found = node.publishers()
        if all(topic in found for topic in named) if named else without_copies(found):
            time.sleep(STRAGGLERS_S)
            break
        time.sleep(POLL_S)
    found = node.publishers()
    if problems := _problems(found, options, node.place):
        raise InputError(*problems)
    return found


def without_copies(publishers: dict[str, Publisher]) -> list[str]:
    """One topic for each image, sound or IMU, as a camera compresses for every subscriber."""
    # ROS hides a name that begins with "_", such as the twin that Fast DDS gives each image.
    topics = [t for t, each in publishers.items() if each.type in STREAMED and "/_" not in t]
    copies: dict[str, list[str]] = {}
    for topic in sorted(topics):
        parent = topic.rpartition("/")[0]
        is_copy = publishers[topic].type == COMPRESSED_IMAGE and parent in topics
        copies.setdefault(parent if is_copy else TRANSPORT.sub("", topic), []).append(topic)
    return [_best_copy(original, found) for original, found in copies.items()]


def _best_copy(original: str, copies: list[str]) -> str:
    compressed = "compressedDepth" if "depth" in original else "compressed"
    return next((it for it in (original, f"{original}/{compressed}") if it in copies), copies[0])


def _problems(found: dict[str, Publisher], options: RosSensorOptions, place: str) -> list[str]:
    usable = [topic for topic, each in found.items() if each.type in STREAMED]
    hint = "No topic was found at all. Check `domain` and `network`, and that ROS runs."
    if found:
        hint = f"Found: {', '.join(sorted(found)[:SHOWN_TOPICS])}."
    problems = []
    if not options.topics and not usable:
        problems.append(f"Nobody publishes images or audio {place}. {hint}")
    for topic in options.topics:
        if topic not in found:
            advice = suggest(topic, usable) if usable else hint
            if usable and "/aligned_depth_to_color/" in topic:
                advice = "Start the RealSense driver with `align_depth.enable:=true`."
            problems.append(f"Nobody publishes {topic} {place}. {advice}")
        elif found[topic].type not in READABLE:
            advice = " Give sentences as `text_topic`." if found[topic].type == STRING else ""
            kind = found[topic].type
            problems.append(f"{topic} is a {kind}, not images, audio, IMU or tf.{advice}")
    text = found.get(options.text_topic or "")
    if text and text.type != STRING:
        problems.append(f"text_topic: {options.text_topic} is a {text.type}, not a {STRING}.")
    return problems
