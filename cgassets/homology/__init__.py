"""Protein alignments, and the graph of related genes."""
