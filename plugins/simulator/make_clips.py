"""Speaks the simulated person's phrases into `clips/`. Run it after changing them:

uv run --with piper-tts python plugins/simulator/make_clips.py
"""

import av
import numpy as np
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

from deixis_simulator.phrases import OPENERS, PHRASES, clip_name
from deixis_simulator.voice import CLIPS

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
MARGIN_S = 0.03


def main():
    model, settings = (hf_hub_download("rhasspy/piper-voices", VOICE + s) for s in ("", ".json"))
    voice = PiperVoice.load(model, settings)
    for phrase in PHRASES:
        text = phrase + ("," if phrase in OPENERS else ".")
        (speech,) = voice.synthesize(text, SynthesisConfig(noise_scale=0.3, noise_w_scale=0.3))
        sound, margin = speech.audio_int16_array // 2, int(MARGIN_S * speech.sample_rate)
        loud = np.flatnonzero(np.abs(sound) > 300)
        sound = sound[max(loud[0] - margin, 0) : loud[-1] + margin]
        frame = av.AudioFrame.from_ndarray(sound[None], "s16", "mono")
        frame.sample_rate = speech.sample_rate
        with av.open(CLIPS / clip_name(phrase), "w") as file:
            stream = file.add_stream("libopus", 48_000, layout="mono", bit_rate=32_000)
            file.mux(stream.encode(frame) + stream.encode(None))


if __name__ == "__main__":
    main()
