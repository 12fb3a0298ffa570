"""The decompositions that yaml/reduction/ names."""
