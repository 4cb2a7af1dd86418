import json

import numpy as np
from pycocotools.mask import area, toBbox

from deixis.predictions import Alternative, Prediction
from deixis.samples import Box


def test_an_answer_comes_back_from_json():
    mask = np.zeros((4, 6), dtype=bool)
    mask[1:3, 2:5] = True
    cup = Prediction(
        box=Box(2, 1, 5, 3),
        role="object",
        mask=mask,
        points_mm=np.array([[1.5, 2, 900]], dtype=np.float32),
        alternatives=(Alternative(0.1, Box(0, 0, 1, 1), name="bowl"),),
    )
    spot = Prediction(point_px=(3.0, 1.0), role="destination", value=False)
    answer = Prediction(decision="none", intent="prohibition", references=(cup, spot))
    stored = json.loads(json.dumps(answer.to_json()))
    encoded = stored["references"][0]["mask"]
    assert (area(encoded), toBbox(encoded).tolist()) == (6, [2, 1, 3, 2])
    read = Prediction.from_json(stored)
    assert read == answer
    assert np.array_equal(read.references[0].mask, mask)
    assert read.references[0].points_mm.tolist() == [[1.5, 2, 900]]
