"""Training: the setup of a run, the training loop and step, tasks, recipes, checkpoints and callbacks."""
