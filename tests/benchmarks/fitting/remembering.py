"""A plugin whose engine keeps on disk what the image encoders give, so that a refit is quick."""

import torch
from xxhash import xxh3_128_hexdigest

from deixis import Component, Options, SpecPath, hookimpl
from deixis_onnx.engine import OnnxEngine

CONTRACT_VERSION = 1


class RememberingOptions(Options):
    folder: SpecPath


class Remembering(OnnxEngine):
    def convert(self, tower, inputs):
        converted = super().convert(tower, inputs)
        self.options.folder.mkdir(parents=True, exist_ok=True)

        def run(pixels):
            name = xxh3_128_hexdigest(pixels.contiguous().numpy())
            file = self.options.folder / f"{tower.name}-{name}.pt"
            if not file.exists():
                torch.save([each.half() for each in converted(pixels)], file)
            return tuple(each.float() for each in torch.load(file))

        return run if tower.takes_images else converted


@hookimpl
def deixis_engines():
    return [Component("remembering", Remembering, RememberingOptions, offers=("int8",))]
