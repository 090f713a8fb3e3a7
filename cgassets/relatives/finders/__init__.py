"""The rules that link two sequences, one file each. `base.py` says what a finder provides."""
