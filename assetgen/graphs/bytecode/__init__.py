"""Rebuilds graphs from lite-interpreter bytecode, without torch."""
