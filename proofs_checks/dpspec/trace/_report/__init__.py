"""What a trace found, as plain values and in words."""
