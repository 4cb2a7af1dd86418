"""The weights that name a pixel's colour, and that say whether a thing would be called by it.

RefCOCO has few examples of most colours, and none of pink or purple. So the pixels' weights are
also fitted to the swatches that people named in Randall Munroe's colour survey (CC0).
"""

from statistics import median

import torch
from matplotlib.colors import XKCD_COLORS, to_rgb

from deixis.cues.fitted import FITTED
from deixis_heads.expressions import parse
from deixis_heads.expressions.vocabulary import COLOUR_WORDS
from deixis_heads.select import colours
from deixis_heads.select.layout import iou_with
from tests.benchmarks.fitting.scorer import batch_of
from tests.benchmarks.fitting.solving import EITHER, FOR, WIDE, balanced, logistic, solve

SWATCHES_COUNT_AS = 240
"""So many things in photos."""


def swatches():
    """Each is a thumbnail of one pixel, and comes also paler, as photos show things."""
    last_words = {name: name.removeprefix("xkcd:").split()[-1] for name in XKCD_COLORS}
    named = {name: COLOUR_WORDS[word] for name, word in last_words.items() if word in COLOUR_WORDS}
    pure = 255 * torch.tensor([to_rgb(name) for name in named])
    paler = pure.lerp(pure.mean(dim=-1, keepdim=True), 0.3)
    columns = torch.tensor([colours.NAMES.index(colour) for colour in named.values()])
    return torch.cat([pure, paler])[:, None, None], columns.repeat(2)


def things(scenes):
    """The thumbnails of those that are called by one colour, and its column."""
    thumbnails, columns = [], []
    for scene in scenes:
        said, found = parse(scene.sample.text), scene.batch.candidates
        iou = iou_with(found.boxes, batch_of([scene]).true_boxes())[0]
        if len(said.colours) == 1 and said.kind and not said.names_a_person and iou.max() > 0.5:
            thumbnails.append(found.thumbnails[0, iou.argmax()])
            columns.append(colours.NAMES.index(*said.colours))
    return torch.stack(thumbnails), torch.tensor(columns)


def surprise(thumbnails, columns):
    """A mean in which rare colours count more, since a third of the things are white."""
    counts = columns.bincount()[columns] ** -0.5
    log_shares = colours.log_of(colours.shares(thumbnails))[range(len(columns)), columns]
    return -log_shares @ counts / counts.sum()


def fit(scenes):
    thumbnails, columns = things(scenes)
    fit_pixels(thumbnails, columns)
    fit_things(thumbnails, columns)


def fit_pixels(thumbnails, columns):
    pixels, named = swatches()
    signs = dict.fromkeys(colours.signs(pixels), EITHER)

    def loss():
        in_photos = len(columns) * surprise(thumbnails, columns)
        return in_photos + SWATCHES_COUNT_AS * surprise(pixels, named)

    solve({f"{name}_pixel": signs for name in colours.NAMES}, loss, spread=WIDE)


def fit_things(thumbnails, columns):
    """The share of the named colour in the true box, against that of every other colour."""
    log_shares = colours.log_of(colours.shares(thumbnails))
    is_named = torch.nn.functional.one_hot(columns, len(colours.NAMES)).bool()
    is_dull = torch.tensor([name in colours.DULL for name in colours.NAMES])
    FITTED["usual_share"] = {}
    for part, own in (("vivid_colour", ~is_dull), ("dull_colour", is_dull)):
        values, truths = log_shares[:, own].flatten(), is_named[:, own].flatten()
        rows = [{"constant": 1, "log_share": value} for value in values]
        signs = {"constant": EITHER, "log_share": FOR}
        logistic(part, signs, rows, truths.tolist(), balanced(truths.tolist()), spread=WIDE)
        FITTED["usual_share"][part] = round(median(values[truths].exp().tolist()), 3)
