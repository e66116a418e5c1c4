"""Calls into each library. A module imports only in the environment that pins its library."""
