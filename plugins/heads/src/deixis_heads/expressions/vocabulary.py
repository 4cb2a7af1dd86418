"""The English words with which a description places an object. Nouns and adjectives aren't listed.

Each list has phrases with commas between, as `words.split` would give them: "don't" is "do not".
"""

from typing import Literal, TypeVar

Axis = Literal["x", "y", "nearness", "size", "centrality"]
Relation = Literal["left", "right", "above", "below", "front", "behind", "near", "far", "with"]
T = TypeVar("T")


def listed(*texts: str) -> frozenset[str]:
    return frozenset(" ".join(phrase.split()) for text in texts for phrase in text.split(","))


def meanings(lists: dict[T, str]) -> dict[str, T]:
    """What each of the listed phrases means."""
    return {phrase: meaning for meaning, text in lists.items() for phrase in listed(text)}


# Where a thing lies

SIDES: dict[str, tuple[Axis, int]] = meanings(
    {
        ("x", -1): "left, leftmost, leftest, lefthand, lft",
        ("x", 1): "right, rightmost, rightest, righthand",
        ("y", -1): "top, topmost, upper, uppermost, higher, highest",
        ("y", 1): "bottom, bottommost, lower, lowest",
        ("nearness", 1): """front, frontmost, foreground, forefront, close, closer, closest,
            near, nearer, nearest""",
        ("nearness", -1): """back, backmost, background, rear, behind, distant, distance, far,
            farther, farthest, further, furthest""",
        ("size", 1): "big, bigger, biggest, large, larger, largest, tall, taller, tallest",
        ("size", -1): "small, smaller, smallest, little, tiny, shorter, shortest",
        ("centrality", 1): "middle, mid, center, centre, central",
    }
)
EDGES = listed("left, right, top, bottom")
"""Before these, "far" is no distance."""
ORDINALS = meanings(
    {
        1: "first, 1st",
        2: "second, 2nd",
        3: "third, 3rd",
        4: "fourth, 4th",
        5: "fifth, 5th",
        6: "sixth, 6th",
    }
)
RELATIONS: dict[str, Relation] = meanings(
    {
        "above": "above, over, on top of, atop",
        "below": "below, under, underneath, beneath",
        "front": "in front of, infront of, out front of",
        "behind": "behind, in back of",
        "near": """next to, beside, alongside, adjacent to, by, near, nearest, near to, nearer to,
            nearest to, close to, closer to, closest to""",
        "far": """far from, farther from, farthest from, further from, furthest from, away from,
            far away from, farther away from, farthest away from, further away from,
            furthest away from""",
    }
)
INSIDE = listed("in, inside, inside of, on, upon, at")
TOWARDS = listed("to, into, in to, onto, on to, toward, towards")
HAVING = listed("with, w, wearing, holding, carrying, containing, full of")
CONTACT = INSIDE | TOWARDS | HAVING | listed("of, for, from, off, off of, out of, against, along")
REGIONS = listed("side, corner, edge, end, row, hand side, area")
SURFACES = listed(
    "table, desk, shelf, counter, floor, ground, room, wall, tray, plate, bed, couch, sofa"
)
""" "On the left of the table" is a place on the table, and "to the left of it" one beside it."""
IMAGE = listed("image, pic, picture, photo, frame, screen")
VIEWERS = listed("me, you, us, camera, the camera")
DEGREES = listed(
    "very, most, just, directly, really, slightly, almost, all the way, way, extreme, kind of"
)

# What it is called

COLOURS = {
    "red": "red, maroon, burgundy",
    "orange": "orange",
    "yellow": "yellow, gold, golden",
    "green": "green",
    "blue": "blue, navy, turquoise, teal",
    "purple": "purple, violet",
    "pink": "pink",
    "brown": "brown, tan, beige",
    "black": "black",
    "white": "white",
    "grey": "grey, gray, silver",
}
COLOUR_WORDS = meanings(COLOURS)
NUMBERS = meanings(
    {
        2: "two, 2, couple, couple of",
        3: "three, 3",
        4: "four, 4",
        5: "five, 5",
        6: "six, 6",
        7: "seven, 7",
        8: "eight, 8",
        9: "nine, 9",
        10: "ten, 10",
    }
)
ARTICLES = listed("the, a, an, my, your, our, his, her, their, its, some, any, another")
DEMONSTRATIVES = listed("this, that, these, those")
PLACEHOLDERS = listed(
    "one, ones, thing, things, thingy, object, objects, item, items, stuff, something, anything"
)
PEOPLE = listed("man, woman, guy, lady, girl, boy, kid, child, person, player")
BODY = PEOPLE | listed(
    """men, women, people, dude, baby, arm, hand, finger, head, face, hair, leg, knee, foot, feet,
    wrist, shirt, tshirt, jacket, coat, sweater, hoodie, jersey, suit, dress, vest, tie, pants,
    trousers, jeans, shorts"""
)
"""People, their parts, and the clothes by which they are named."""
AMOUNTS = listed(
    """piece of, slice of, part of, portion of, half of, pair of, bunch of, stack of, pile of,
    set of, roll of, sheet of, loaf of"""
)
COMPOUNDS = listed(
    """top hat, tank top, crop top, bottle top, spinning top, table top, counter top, lap top,
    back pack, back scratcher, back brace, left overs, right angle, front loader, top loader,
    center piece, centre piece, center punch, middle finger, little finger, rear view mirror,
    second hand, first aid, bell bottom, salt and pepper, mac and cheese, fish and chips,
    peanut butter and jelly, hold all, pick up truck, take out box, to go cup, stop sign,
    stop watch, stop button, bus stop, door stop, no parking sign, hand towel, hand soap,
    on switch"""
)
"""Names with a word that otherwise means something else."""
PAIRS = listed("scissors, glasses, pants, tongs, jeans, shorts")
"""People say "that scissors" too."""
NOUNS_IN_ING = listed(
    """building, ceiling, clothing, painting, earring, dumpling, pudding, drawing, string, spring,
    frosting, topping, railing, duckling, parking, dining, living, wedding, frying, serving, mixing,
    washing, shopping, rolling, measuring, watering, charging, chopping, sewing, stocking, cutting,
    ring, wing, swing, king, dressing, seasoning, icing, bearing, housing, casing"""
)
STATES = listed(
    """covered, filled, topped, made, placed, located, situated, positioned, parked, dressed,
    marked, labeled, labelled, shown, hidden, colored, coloured, shaped, attached, stacked, folded,
    seated, printed, painted, wrapped, mounted, surrounded, seen, visible, cut off"""
)
"""Participles that tell how a thing is. Others tell what happened, as in "the cup tipped over"."""
UNSUPPORTED = listed(
    """same, similar, different, opposite, diagonal, diagonally, other, last, next, previous, usual,
    favorite, favourite, north, south, east, west, clockwise, seventh, eighth, ninth, tenth, more,
    less, least, few, several, many, best, worst"""
)
UNSUPPORTED_LINKS = listed(
    "than, or, opposite, across, across from, around, among, through, past, beyond, outside, as"
)
"""These two pick out an object in a way that no rule here follows."""
NEGATIONS = listed(
    """not, non, except, except for, excluding, other than, rather than, instead of, apart from,
    aside from, besides, nor"""
)
NO_PARTS = listed(
    """photo, picture, image, drawing, painting, reflection, shadow, model, copy, glass, cup,
    bottle, can, bag, box, jar, bowl, plate, packet, carton"""
)
""" "A bottle of the red wine" is no part of the wine."""
OWNERS = listed(
    """mom, mum, dad, mother, father, sister, brother, son, daughter, wife, husband, grandma,
    grandpa, friend, neighbor, neighbour, boss, guest, teacher, doctor, dog, cat, john, tom, bob,
    bill, jack"""
)
"""What these have is no part of them, as in "the dog's bowl"."""
INDEFINITES = listed("a, an, any, some, one, either, another")
