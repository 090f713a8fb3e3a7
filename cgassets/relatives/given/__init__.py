"""Edges, clusters and groups from the user's own files."""
