"""What an audit found, as values, words, pictures and JSON."""
