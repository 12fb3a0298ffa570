"""The decompositions that yaml/resample/ names."""
