"""The place of the terminal interface in the import layers. It has no screens yet."""
