"""What a computation returns, and how it is saved and loaded."""
