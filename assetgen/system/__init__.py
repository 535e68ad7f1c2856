"""This machine: its files, processes, cache and logs."""
