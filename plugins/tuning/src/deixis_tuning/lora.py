"""LoRA (Hu et al., 2021) on every linear map of the encoders' layers."""

from pathlib import Path
from typing import Any

from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn

from deixis.learn import Backbone, Tuner
from deixis_tuning import LoraOptions
from deixis_tuning.stacks import stacks_of

ADAPTER = "default"


class Lora(Tuner):
    def __init__(self, options: LoraOptions) -> None:
        self.options = options

    def attach(self, backbone: Backbone, scratch: Path | None) -> None:
        inside = {it for stack in stacks_of(backbone) for layer in stack for it in layer.modules()}
        # peft adapts a `MultiheadAttention` together with its output projection.
        inside -= {each.out_proj for each in inside if isinstance(each, nn.MultiheadAttention)}
        targets = [
            name
            for name, module in backbone.named_modules()
            if module in inside and isinstance(module, nn.Linear | nn.MultiheadAttention)
        ]
        options = self.options
        config = LoraConfig(r=options.rank, lora_alpha=options.alpha, target_modules=targets)
        inject_adapter_in_model(config, backbone, ADAPTER)

    def changes(self, backbone: Backbone) -> dict[str, Tensor]:
        changes = {n: each for n, each in super().changes(backbone).items() if ".lora_" not in n}
        layer: Any
        for name, layer in backbone.named_modules():
            if isinstance(layer, LoraLayer):
                is_linear = isinstance(layer.get_base_layer(), nn.Linear)
                key = f"{name}.{'weight' if is_linear else 'in_proj_weight'}"
                up: Any = layer.lora_B[ADAPTER].weight
                down: Any = layer.lora_A[ADAPTER].weight
                changes |= {f"{key}:up": up * layer.scaling[ADAPTER], f"{key}:down": down}
        return {name.replace(".base_layer", ""): each for name, each in changes.items()}
