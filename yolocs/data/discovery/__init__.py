"""Discovers a dataset's images, labels and splits from its YAML or from the contents of its directory."""
