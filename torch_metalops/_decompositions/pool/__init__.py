"""The decompositions that yaml/pool/ names."""
