"""What a step of a study is, and what its body is given.

A `Step` declares the tables that it reads and writes. A `Task` is one run of it, such as one fold.
Its body gets a `StepContext`, through which it can read only what the step declares.
`invariants.py` has the checks that bodies run on their tables.
"""
