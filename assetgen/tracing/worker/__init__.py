"""The part of tracing that needs torch."""
