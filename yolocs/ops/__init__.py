"""Pure NumPy functions on images and boxes. No module in this package imports torch."""
