"""cutplane's benchmarks: ``python -m benchmarks --help``."""
