"""The network: blocks, their registry, the model config that connects them, and the head interface."""
