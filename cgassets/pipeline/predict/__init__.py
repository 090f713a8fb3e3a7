"""Score genes outside the cohort with a final model."""
