"""The decompositions that yaml/linalg/ names."""
