"""What a study predicts: classes or a number.

`target_for` chooses the `Target`, which encodes labels, fits a linear model to them and turns a
model's outputs into calls. There are `Classes`, their special case `TwoClasses`, and `Number`.

Each target has a `Codec`, which writes its arrays as the tables' columns and reads them back as
`Predictions`; a `Scorer`, which measures those; and a `Wording` for its score. `base` describes
the first three, and the other modules hold their solvers and metrics.
"""
