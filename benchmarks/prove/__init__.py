"""`prove` on mechanisms whose answer is known."""
