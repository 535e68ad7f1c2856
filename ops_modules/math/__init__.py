"""Arithmetic, reductions, comparisons, transforms and random numbers on tensors."""
