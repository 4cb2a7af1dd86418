"""The weights by which Deixis judges gestures and objects. Don't edit them.

`python -m tests.benchmarks.fitting` writes this file. A weight is in log-odds for each unit of the
sign of its name, but for the parts that end in `_aim` and `_reach`, and `second_look`.
"""

VERSION = 1
"""Rises with each fit that changes a number."""

FITTED: dict[str, dict[str, float]] = {
    "arm": {
        "bend": -0.398,
        "body": -1.868,
        "forearm_up": 0.0,
        "hidden_wrist": -2.598,
        "index_alone": 5.166,
        "lift": 0.0,
        "lift_over_other": 0.877,
        "lone_hand": -0.361,
        "looks_along_closed_hand": 3.108,
        "open_and_steep": -0.689,
    },
    "finger_aim": {"freedom": 1.378, "scale_rad": 0.051, "share_of_radius": 0.253},
    "finger_reach": {
        "distance": -0.153,
        "distance_spread": 0.777,
        "rays_per_arm": 1.0,
        "size": -1.099,
        "size_slope": 0.442,
        "size_spread": 0.719,
    },
    "forearm_aim": {"freedom": 1.755, "scale_rad": 0.17, "share_of_radius": 0.305},
    "forearm_reach": {
        "distance": 0.078,
        "distance_spread": 0.696,
        "rays_per_arm": 3.089,
        "size": -1.078,
        "size_slope": 0.565,
        "size_spread": 0.729,
    },
    "gesture": {"by_look": 1.288, "by_scene": 4.786, "constant": 0.267},
    "hand_aim": {"freedom": 1.813, "scale_rad": 0.173, "share_of_radius": 0.201},
    "looks": {
        "anything": 0.295,
        "landmark": -0.773,
        "noun": 0.867,
        "size": 0.921,
        "subject": 2.128,
        "text": 0.55,
    },
    "named": {
        "body": 0.408,
        "cut_off": -0.424,
        "group": 0.17,
        "large": -0.939,
        "part": -1.01,
        "small": 0.167,
        "surroundings": -0.099,
    },
    "object": {
        "body": -2.353,
        "cut_off": -1.473,
        "group": 0.0,
        "large": -1.14,
        "part": -2.968,
        "small": -1.037,
        "surroundings": -3.438,
        "thing": 3.304,
    },
    "outline": {"constant": -1.179, "slender": 1.296},
    "place": {
        "behind_another": -0.533,
        "usual_distance": 0.797,
        "usual_size": 2.266,
        "wearers_gap": -0.804,
    },
    "presence": {"indicated": 2.36},
    "ray": {"aim": 1.965, "named": 0.826},
    "second_look": {"arms": 2.89, "miss_rad": 0.36, "zoomed_arms": 1.49},
    "source": {
        "finger_length": 1.964,
        "forearm": -4.009,
        "hand": -2.009,
        "sight_line_length": 2.531,
    },
    "target": {
        "group": -0.63,
        "on_speaker": -1.01,
        "outlined": 2.399,
        "wearers_unknown_thing": 0.858,
    },
    "words": {"bare": 1.202, "constant": 1.491, "deictic": 1.71},
}
