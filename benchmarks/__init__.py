"""Side-by-side timings. Run each as `python -m benchmarks.NAME`; docs/benchmarks.md has results."""
