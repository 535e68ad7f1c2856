"""The Graphs tab."""
