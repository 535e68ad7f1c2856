"""Finds the layer at which a model goes wrong, and those in which its time goes."""
