"""The TorchScript language: its scalars, strings, containers and control flow."""
