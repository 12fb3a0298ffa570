"""The decompositions that yaml/pointwise/ names."""
