"""Nested, leakage-aware evaluation of gene classifiers as a Dagster asset graph."""
