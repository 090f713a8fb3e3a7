"""Metrics and their paired bootstrap."""
