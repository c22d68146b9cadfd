"""Export formats, quantization and verification."""
