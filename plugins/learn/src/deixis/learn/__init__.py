"""The tensor contracts and the assembled model: what training with torch needs."""

from deixis.contracts.predictor import Curve
from deixis.learn.backbone import (
    Backbone,
    DetectingBackbone,
    JointBackbone,
    ProposingBackbone,
    SeparableBackbone,
)
from deixis.learn.devices import torch_device
from deixis.learn.encoder import frozen
from deixis.learn.head import Head
from deixis.learn.model import Model
from deixis.learn.pretrained import load_model, load_preprocessor, whole_images
from deixis.learn.residual import Residual
from deixis.learn.tensors import (
    MODALITIES,
    Batch,
    Candidates,
    Features,
    Masked,
    Modality,
    SecondLook,
    Widths,
)
from deixis.learn.towers import Engine, Tensors, Tower, image_tower, tower
from deixis.learn.trainer import Trainer, TrainingPlan
from deixis.learn.tuning import Tuner

__all__ = [
    "MODALITIES",
    "Backbone",
    "Batch",
    "Candidates",
    "Curve",
    "DetectingBackbone",
    "Engine",
    "Features",
    "Head",
    "JointBackbone",
    "Masked",
    "Modality",
    "Model",
    "ProposingBackbone",
    "Residual",
    "SecondLook",
    "SeparableBackbone",
    "Tensors",
    "Tower",
    "Trainer",
    "TrainingPlan",
    "Tuner",
    "Widths",
    "frozen",
    "image_tower",
    "load_model",
    "load_preprocessor",
    "torch_device",
    "tower",
    "whole_images",
]
