"""Real read sentences with their transcripts, and the count of word errors against them."""

import wave
from pathlib import Path

import av
import numpy as np


def read_sound(file):
    """A 16 kHz mono file's samples, as float32."""
    with av.open(str(file)) as container:
        blocks = [frame.to_ndarray()[0] for frame in container.decode(audio=0)]
    return np.concatenate(blocks).astype(np.float32) / 32768


def sentences(folder: Path):
    """(sound, text) for each clip in the folder."""
    lines = (line.split(" ", 1) for line in (folder / "transcripts.txt").read_text().splitlines())
    return [(read_sound(folder / f"{name}.flac"), text) for name, text in lines]


def word_errors_percent(said, heard):
    """Over pairs of lines, after Whisper's English normaliser."""
    from whisper.normalizers import EnglishTextNormalizer

    normalise = EnglishTextNormalizer()
    pairs = [(normalise(a).split(), normalise(b).split()) for a, b in zip(said, heard, strict=True)]
    return 100 * sum(_edits(*pair) for pair in pairs) / sum(len(truth) for truth, _ in pairs)


def _edits(truth, guess):
    row = list(range(len(guess) + 1))
    for count, word in enumerate(truth, 1):
        above, row = row, [count]
        for index, other in enumerate(guess):
            row.append(min(above[index] + (word != other), above[index + 1] + 1, row[-1] + 1))
    return row[-1]


def with_silences(sounds, silence_s=2.5):
    """One recording at an even level, and each sound's (start_s, end_s) in it."""
    silence = np.zeros(round(silence_s * 16_000), np.float32)
    parts, spans_s = [silence], []
    for sound in sounds:
        start_s = sum(map(len, parts)) / 16_000
        spans_s.append((start_s, start_s + len(sound) / 16_000))
        parts += [sound * (0.05 / sound.std()), silence]
    return np.concatenate(parts), spans_s


def write_wav(path, sound):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes((sound.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return path
