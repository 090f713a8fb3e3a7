"""The Dagster side: assets, partitions, runs and the UI. Nothing else imports Dagster."""
