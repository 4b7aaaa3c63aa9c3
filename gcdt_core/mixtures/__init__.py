"""Two families that model how each class's readings are distributed, as a mixture.

Unlike a tree's branches, every order of readings then learns from every row. `gaussians` suits
process variables and `histograms` suits skewed, binary or zero-heavy ones; `model` drives both.
"""
