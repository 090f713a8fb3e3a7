"""Which kinds of relative the default search finds, and how many false links it makes.

    python -m benchmarks.kinds_of_relative

Each row is a synthetic cohort of 100 pairs and 2,000 random sequences of the same length.
"""

from cgassets_tests.relatives.kinds import RELATIVES, STRANGERS, found_and_false

if __name__ == "__main__":
    for name, kind in (RELATIVES | STRANGERS).items():
        found, false = found_and_false(*kind, pairs=100, others=2000)
        print(f"{name:40} pairs linked {found:3}   other links {false}", flush=True)
