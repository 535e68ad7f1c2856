"""The built-in catalogue: declarations only, grouped by category. Only build workers import it."""
