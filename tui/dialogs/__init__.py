"""Screens that stand over the panes until they are answered."""
