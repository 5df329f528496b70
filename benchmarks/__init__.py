"""byname beside its peers, on the real data. Run `python -m benchmarks`."""
