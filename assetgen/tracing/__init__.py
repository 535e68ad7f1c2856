"""Runs a model on this machine layer by layer, and writes files that repeat its layers on a device."""
