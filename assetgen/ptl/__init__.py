"""Reading and rewriting lite-interpreter models, without torch."""
