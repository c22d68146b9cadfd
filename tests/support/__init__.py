"""Shared test helpers. A test module never imports another test module."""
