"""Image decoding and encoding, shared by every command."""
