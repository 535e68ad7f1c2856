"""The code that runs inside build workers. Nothing outside this package may import it."""
