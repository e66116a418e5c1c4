"""Class tables: from a CSV-like file to a matrix of exact numbers."""
