"""The error analysis of `val --report`."""
