"""Changes to PyTorch and to other libraries."""
