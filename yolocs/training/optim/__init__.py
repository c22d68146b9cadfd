"""Optimizers and the exponential moving average of the weights."""
