"""Times the device beside CUDA eager. Run `python -m benchmarks --help`."""
