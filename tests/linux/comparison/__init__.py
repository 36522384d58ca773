"""Compares the model of Linux with a booted kernel. scripts/compare-linux runs this package."""
