"""The study as one page for a colleague."""
