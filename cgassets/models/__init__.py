"""The nested loop, and the models that it evaluates.

`nested.evaluate_fold` sends a `Learner` one `Request` for each inner fold, selects a candidate, and
asks for a refit. A learner answers with `Fit`s, and is never given the labels of what it scores.
Most learners read `Features`, and return their model as plain arrays (`fitted.py`).
"""
