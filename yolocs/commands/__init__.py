"""One module for each command. No other package imports them."""
