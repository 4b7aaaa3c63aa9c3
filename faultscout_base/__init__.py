"""What the engines share: how kernels are compiled and threaded, input checks, estimators."""
