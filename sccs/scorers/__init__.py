"""The three public classes."""
