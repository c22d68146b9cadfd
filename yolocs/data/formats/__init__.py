"""Reads and writes the supported label formats."""
