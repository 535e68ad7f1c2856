"""The only part of the package that imports torch. It is started, never imported."""
