"""The decompositions that yaml/norm/ names."""
