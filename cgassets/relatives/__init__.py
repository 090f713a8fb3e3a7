"""Which sequences are relatives, and the graph that they make.

A `Finder` (in `finders/`) is one rule for linking two sequences, and gives `Links` (`links.py`).
`search.find_relatives` joins a study's finders, and wraps them in the cache and in the shortcut for
large families. Variants of one sequence have a single finder, `MutatedPositions`. The result is the
table `alignments`, from which `graph.py` draws edges and components. `given/` reads edges and
groups from the user's own files instead.
"""
