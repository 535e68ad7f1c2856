"""The only part of the package that imports torch. It is started, or imported by the build's workers."""
