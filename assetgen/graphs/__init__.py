"""Graphs of methods, classes of graphs, and dependencies between operators."""
