"""The code that is traced. Each module needs the libraries of its environment."""
