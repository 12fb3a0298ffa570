"""The decompositions that yaml/vision/ names."""
