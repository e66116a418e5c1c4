"""The sfat solver against a baseline, on harder classes, and under a budget."""
