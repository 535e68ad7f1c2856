"""Whole vision models, optimized for XNNPACK."""
