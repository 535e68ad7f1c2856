"""The stored assets of a workspace: their manifest, their history, and changing both safely."""
