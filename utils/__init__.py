"""Development scripts. Run each from the root of a checkout, as `python -m utils.<name>`."""
