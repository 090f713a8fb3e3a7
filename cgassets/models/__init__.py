"""The nested loop, and the models that it evaluates."""
