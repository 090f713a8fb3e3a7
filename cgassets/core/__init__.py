"""The plumbing that every other package uses.

`errors.py` has `InputError`, the one failure that a user is shown without a traceback. `files.py`
reads, hashes and atomically writes files. A `Progress` is how long work reports on itself.
"""
