"""The decompositions that yaml/indexing/ names."""
