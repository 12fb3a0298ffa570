"""The decompositions that yaml/tensor/ names."""
