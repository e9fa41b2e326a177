"""Reads anyone's results files, and works out their totals."""
