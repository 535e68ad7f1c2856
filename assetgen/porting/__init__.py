"""Runs the cases on the runtimes that succeed PyTorch Mobile."""
