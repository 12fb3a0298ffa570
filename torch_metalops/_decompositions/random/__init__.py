"""The decompositions that yaml/random/ names."""
