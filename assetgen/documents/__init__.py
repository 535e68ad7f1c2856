"""Text for people, and the YAML and JSON that are read and written."""
