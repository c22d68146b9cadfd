"""Samples, augments and loads training batches."""
