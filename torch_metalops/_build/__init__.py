"""What setup.py runs: generates the C++ that the manifest implies, and compiles the extension."""
