"""How genes are split into outer and inner folds.

A `Setting` (in `settings/`) says what its folds keep together, and how it deals and checks them.
`drawing.py` turns that into rows of the table `splits`. Where a component is too large for a fold,
`cutting.py` cuts it, and `dropping.py` keeps each fit from the relatives of what it scores.
`positions.py` does the same for variants, and `published.py` takes the user's own folds.
`pinned.py` writes and reads the folds as one wide table. `checks.py` says what must hold of them.
"""
