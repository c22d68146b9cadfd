"""The HTTP server of `yolocs serve`. Its modules need the `serve` extra, except `access` and `batching`."""
