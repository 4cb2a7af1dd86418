"""CenterFace (MIT), which finds small, dim and half-hidden faces too.

It takes an image of any size. For each cell of 4 by 4 pixels it gives a score, and the logarithm
of the height and width of a face whose centre is there.
"""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from deixis.kit import weights_cache
from deixis_pose.crops import Points

STRIDE, PADDING = 4, 32
GRAPH = "centerface.onnx"


class CenterFace:
    def __init__(self, weights: Path) -> None:
        import onnxruntime

        cache = weights_cache()
        folder = cache.entry("centerface", cache.digest(weights), partial(_of_any_size, weights))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self._session = onnxruntime.InferenceSession(
            folder / GRAPH, options, providers=["CPUExecutionProvider"]
        )
        self._input = self._session.get_inputs()[0].name

    def __call__(self, pixels: NDArray[np.uint8], least: float) -> Points:
        """A row of x, y, the longer side and the score of each face in an RGB image, best first."""
        padding = [(0, -side % PADDING) for side in pixels.shape[:2]]
        batch = np.pad(pixels, (*padding, (0, 0))).transpose(2, 0, 1)[None].astype(np.float32)
        ((scores,),), (sizes,), (offsets,), _ = self._session.run(None, {self._input: batch})
        cells = np.argwhere(scores >= least)
        around = sliding_window_view(np.pad(scores, 1), (3, 3))[*cells.T]
        peaks = cells[scores[*cells.T] == around.max((1, 2))]
        rows, columns = peaks[np.argsort(-scores[*peaks.T])].T
        y, x = (rows, columns) + offsets[:, rows, columns] + 0.5
        sides = np.exp(sizes[:, rows, columns].max(0))
        places_px = STRIDE * np.column_stack([x, y, sides])
        return np.column_stack([places_px, scores[rows, columns]]).astype(float)


def _of_any_size(weights: Path, folder: Path) -> None:
    """The published file fixes the image's size, and lists its weights as inputs."""
    import onnx  # takes a second, so the result is kept

    model = onnx.load(weights)
    del model.graph.input[1:]
    for value in (*model.graph.input, *model.graph.output):
        value.type.tensor_type.ClearField("shape")
    onnx.save(model, folder / GRAPH)
