"""Plants mistakes in a copy of the TypeScript port, and shows what `dpspec conform` finds."""
