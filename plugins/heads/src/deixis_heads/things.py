"""Names of everyday things. A box that matches any of them well holds some object.

A detector has no score for that of its own, and a person who points may say only "that one".
"""

THINGS = (
    *("person", "dog", "cat", "bird", "horse", "cow", "sheep", "wild animal", "plant"),
    *("car", "truck", "bus", "train", "bicycle", "motorcycle", "boat", "airplane", "sign"),
    *("chair", "couch", "bench", "table", "bed", "cabinet", "lamp", "pillow", "sink", "appliance"),
    *("cup", "bottle", "can", "bowl", "plate", "pot", "vase", "utensil", "box", "basket"),
    *("fruit", "apple", "banana", "vegetable", "sandwich", "pizza", "cake", "food"),
    *("laptop", "screen", "keyboard", "phone", "remote control", "clock", "book", "pen"),
    *("bag", "suitcase", "umbrella", "shoe", "towel", "tool", "toy", "ball", "teddy bear"),
)
HOUSEHOLD = (
    *("backpack", "mouse", "candle", "cellphone", "mug", "tv", "blanket", "remote", "speaker"),
    *("fan", "glass", "mirror", "controller", "notebook", "wallet", "charger", "monitor", "knife"),
    *("frame", "headphones", "scissors", "computer", "container", "closet", "tape", "marker"),
    *("tablet", "board", "guitar", "pan", "door", "brush", "picture", "calculator", "spoon", "jar"),
    *("window", "painting", "oven", "calendar", "purse", "cushion", "paper", "microwave"),
    *("printer", "shelf", "pencil", "curtain", "kettle", "stove", "soap"),
)
"""What else people point at: things named seven times or more in YouRefIt's train split."""
BODY = ("person", "face", "hand", "finger", "arm", "leg", "foot", "shirt", "sleeve", "trousers")
WORN = ("shoe", "sock", "hat", "glasses", "watch")
"""These may be part of the speaker, or lie about."""
SURROUNDINGS = ("table", "bed", "couch", "cabinet", "closet", "shelf", "door", "window", "curtain")
"""What things lie on or in front of."""
WORKBENCH = ("cube", "block", "glove")
ARM = ("hand", "arm", "sleeve", "glove", "person")
"""A box that matches all of these holds an arm."""
NAMES = tuple(dict.fromkeys((*THINGS, *HOUSEHOLD, *BODY, *WORN, *WORKBENCH)))
ESSENTIAL_NAMES = tuple(dict.fromkeys((*THINGS, *BODY, *WORKBENCH)))
"""For a detector that has no room for all of `NAMES`."""
GROUPS = {
    "anything": [NAMES.index(name) for name in THINGS],
    "pointable": [index for index, name in enumerate(NAMES) if name not in BODY],
    "body": [NAMES.index(name) for name in (*BODY, *WORN)],
}
"""The names whose matches add up to each of these columns of `MATCHES`."""
