"""The decompositions that yaml/matmul/ names."""
