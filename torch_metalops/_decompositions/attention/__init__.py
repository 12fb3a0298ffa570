"""The decompositions that yaml/attention/ names."""
