"""From label files to the audited cohort."""
