"""Selects the batch size and the fastest step mode for this device."""
