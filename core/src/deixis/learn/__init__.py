"""The tensor contracts and the assembled model: the only part of the core that imports torch."""

from deixis.contracts.predictor import Curve
from deixis.learn.backbone import (
    MATCHES,
    Backbone,
    JointBackbone,
    ProposingBackbone,
    SeparableBackbone,
)
from deixis.learn.devices import torch_device
from deixis.learn.head import Head
from deixis.learn.model import Model
from deixis.learn.pretrained import load_model, load_preprocessor, whole_images
from deixis.learn.residual import Residual
from deixis.learn.tensors import MODALITIES, Batch, Candidates, Features, Modality, Widths
from deixis.learn.trainer import Course, Trainer, TrainingPlan

__all__ = [
    "MATCHES",
    "MODALITIES",
    "Backbone",
    "Batch",
    "Candidates",
    "Course",
    "Curve",
    "Features",
    "Head",
    "JointBackbone",
    "Modality",
    "Model",
    "ProposingBackbone",
    "Residual",
    "SeparableBackbone",
    "Trainer",
    "TrainingPlan",
    "Widths",
    "load_model",
    "load_preprocessor",
    "torch_device",
    "whole_images",
]
