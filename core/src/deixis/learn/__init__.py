"""The tensor contracts and the assembled model: the only part of the core that imports torch."""

from deixis.learn.backbone import (
    MATCHES,
    Backbone,
    JointBackbone,
    ProposingBackbone,
    SeparableBackbone,
)
from deixis.learn.head import Head
from deixis.learn.model import Model
from deixis.learn.predictor import Predictor
from deixis.learn.pretrained import load_model, load_preprocessor, whole_images
from deixis.learn.residual import Residual
from deixis.learn.tensors import MODALITIES, Batch, Candidates, Features, Modality, Widths
from deixis.learn.trainer import Course, Curve, Trainer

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
    "Predictor",
    "ProposingBackbone",
    "Residual",
    "SeparableBackbone",
    "Trainer",
    "Widths",
    "load_model",
    "load_preprocessor",
    "whole_images",
]
