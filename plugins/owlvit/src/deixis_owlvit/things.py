"""Names of everyday things. A box that matches any of them well holds some object.

OWL-ViT has no score for that of its own, and a person who points may say only "that one".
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
