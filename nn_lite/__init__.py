"""A small multilayer perceptron: training, inference and int8."""

from nn_lite.int8 import Int8MLP, quantise
from nn_lite.layers import count_parameters
from nn_lite.mlp import MLP
from nn_lite.training import DivergedError

__all__ = ["MLP", "DivergedError", "Int8MLP", "count_parameters", "quantise"]
