"""The decompositions that yaml/sort/ names."""
