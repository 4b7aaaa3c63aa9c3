"""A small multilayer perceptron: training, inference and int8."""
