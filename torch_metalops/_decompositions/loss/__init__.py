"""The decompositions that yaml/loss/ names."""
