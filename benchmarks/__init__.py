"""Speed and memory, held to targets. docs/measurements.md has the method and the figures."""
