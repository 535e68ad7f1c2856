"""Finds out from an app, or its project, which runtime it has and which models it ships."""
