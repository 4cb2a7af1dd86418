"""The weights by which Deixis judges gestures and objects. Don't edit them.

`python -m tests.benchmarks.fitting` writes this file. A weight is in log-odds for each unit of the
sign of its name, but for the parts that end in `_aim` and `_reach`, and `second_look`.
"""

VERSION = 1
"""Rises with each fit that changes a number."""

FITTED: dict[str, dict[str, float]] = {
    "arm": {
        "bend": -0.471,
        "body": -1.862,
        "forearm_up": 0.0,
        "hidden_wrist": -2.209,
        "index_alone": 5.369,
        "lift": 0.012,
        "lift_over_other": 0.96,
        "lone_hand": -0.421,
        "looks_along_closed_hand": 2.733,
        "open_and_steep": -0.404,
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
    "gesture": {"by_look": 1.494, "by_scene": 4.04, "constant": 1.63},
    "hand_aim": {"freedom": 1.813, "scale_rad": 0.173, "share_of_radius": 0.201},
    "looks": {
        "anything": 0.289,
        "landmark": -0.827,
        "noun": 0.508,
        "size": 1.095,
        "subject": 2.61,
        "text": 0.491,
    },
    "named": {
        "body": 0.953,
        "cut_off": -0.427,
        "group": 0.217,
        "large": -1.112,
        "part": -1.342,
        "small": 0.294,
        "surroundings": -0.156,
    },
    "object": {
        "body": -2.28,
        "cut_off": -1.539,
        "group": 0.0,
        "large": -1.127,
        "part": -2.985,
        "small": -1.154,
        "surroundings": -3.292,
        "thing": 3.339,
    },
    "outline": {"constant": -1.118, "slender": 1.219},
    "place": {
        "behind_another": -0.497,
        "usual_distance": 0.74,
        "usual_size": 2.152,
        "wearers_gap": -0.732,
    },
    "presence": {"indicated": 2.137},
    "ray": {"aim": 1.936, "named": 0.835},
    "second_look": {"arms": 2.89, "miss_rad": 0.36, "zoomed_arms": 1.49},
    "source": {
        "finger_length": 1.892,
        "forearm": -3.948,
        "hand": -1.991,
        "sight_line_length": 2.483,
    },
    "target": {
        "group": -0.7,
        "on_speaker": -0.895,
        "outlined": 2.283,
        "wearers_unknown_thing": 0.987,
    },
    "words": {"bare": 1.123, "constant": 1.37, "deictic": 1.725},
}
