"""Inference: the backends, the `Detector`, and its input images, results and output writers."""
