"""Reads a dataset's files into a `Dataset`, and loads training batches from it."""
