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
    "gesture": {"by_look": 1.289, "by_scene": 4.783, "constant": 0.267},
    "hand_aim": {"freedom": 1.813, "scale_rad": 0.173, "share_of_radius": 0.201},
    "looks": {
        "anything": 0.289,
        "landmark": -0.828,
        "noun": 0.506,
        "size": 1.097,
        "subject": 2.611,
        "text": 0.494,
    },
    "named": {
        "body": 0.95,
        "cut_off": -0.426,
        "group": 0.217,
        "large": -1.112,
        "part": -1.342,
        "small": 0.294,
        "surroundings": -0.156,
    },
    "object": {
        "body": -2.352,
        "cut_off": -1.473,
        "group": 0.0,
        "large": -1.14,
        "part": -2.969,
        "small": -1.037,
        "surroundings": -3.439,
        "thing": 3.306,
    },
    "outline": {"constant": -1.179, "slender": 1.296},
    "place": {
        "behind_another": -0.525,
        "usual_distance": 0.802,
        "usual_size": 2.266,
        "wearers_gap": -0.802,
    },
    "presence": {"indicated": 2.362},
    "ray": {"aim": 1.968, "named": 0.824},
    "second_look": {"arms": 2.89, "miss_rad": 0.36, "zoomed_arms": 1.49},
    "source": {
        "finger_length": 1.964,
        "forearm": -4.009,
        "hand": -2.009,
        "sight_line_length": 2.531,
    },
    "target": {
        "group": -0.676,
        "on_speaker": -1.012,
        "outlined": 2.399,
        "wearers_unknown_thing": 0.859,
    },
    "words": {"bare": 1.2, "constant": 1.495, "deictic": 1.709},
}
