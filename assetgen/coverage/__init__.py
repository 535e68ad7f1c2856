"""Measuring models against a list of the operators that production uses."""
