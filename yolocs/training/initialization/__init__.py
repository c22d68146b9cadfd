"""The initial weights of a run: copied from a checkpoint, or fitted to another model by regression."""
