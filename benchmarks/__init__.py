"""Measurements of glassgram beside its peers. Run one as `python -m benchmarks.<name>`."""
