"""The rows for Golowich (2021) from Section 3 on, its talk, and the repairs."""
