"""Running models on a device, judging what comes back, and recording it."""
