"""Sparse tensors, computed from their dense indices and values."""
