"""Silero's voice detector, a small recurrent network, run by ONNX Runtime."""

from functools import cache
from importlib.metadata import distribution
from typing import Any

import numpy as np

from deixis.kit.errors import InputError
from deixis.plugins.installing import how_to_install
from deixis.voice.sound import Sound, joined

FRAME_SAMPLES = 512
CONTEXT_SAMPLES = 64
FRAMES_A_CALL = 512


class Silero:
    """Scores one continuous sound, however it is cut into blocks."""

    def __init__(self) -> None:
        self._unscored: Sound = np.zeros(CONTEXT_SAMPLES, np.float32)
        self._state = {name: np.zeros((1, 1, 128), np.float32) for name in ("h", "c")}

    def frames(self, sound: Sound) -> list[tuple[float, float]]:
        """For each frame that `sound` completes: its power, and how likely it is to be speech."""
        self._unscored = joined([self._unscored, sound])
        width = CONTEXT_SAMPLES + FRAME_SAMPLES
        scored: list[tuple[float, float]] = []
        while len(self._unscored) >= width:
            windows = np.lib.stride_tricks.sliding_window_view(self._unscored, width)
            frames = windows[::FRAME_SAMPLES][:FRAMES_A_CALL].copy()
            score, self._state["h"], self._state["c"] = _network().run(
                ["speech_probs", "hn", "cn"], {"input": frames, **self._state}
            )
            scored += zip(frames.var(axis=1).tolist(), score.ravel().tolist(), strict=True)
            self._unscored = self._unscored[len(frames) * FRAME_SAMPLES :]
        return scored


@cache
def _network() -> Any:
    try:
        import onnxruntime

        # Found by its path, because importing `silero_vad` imports torch and takes its threads.
        file = distribution("silero-vad").locate_file(
            "silero_vad/data/silero_vad_16k_sequence.onnx"
        )
    except ImportError as error:
        advice = how_to_install("core", "voice")
        raise InputError(f"Voice detection is missing: {advice}.") from error
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])
