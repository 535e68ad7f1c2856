"""Turning declarations into `.ptl` files, in worker processes."""
