"""Timing models, and comparing the times with earlier ones."""
