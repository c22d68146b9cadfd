"""Reads and writes images, video, streams, archives and downloads."""
