"""Whether a model will run on a runtime, why not, and the repairs that can make it."""
