"""From the cohort to sequences and windows."""
