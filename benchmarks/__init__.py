"""Every speed and memory figure. Run `python -m benchmarks`."""
