"""Large `detect` jobs: checkpoints and resuming, Parquet output, and execution on Ray."""
