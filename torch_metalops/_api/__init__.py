"""The public names. device.py becomes `torch.metalops`, and gathers the others."""
