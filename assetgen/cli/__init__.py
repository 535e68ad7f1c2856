"""The command line. Each command parses its options, calls one operation and prints the result."""
