"""A team's folder: its settings, the assets that it declares, and where they are kept."""
