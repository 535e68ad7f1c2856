"""One package for each tab."""
