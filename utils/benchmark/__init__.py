"""Benchmarks of YOLOCS and its peers, through their real commands. docs/benchmarks.md has the method."""
