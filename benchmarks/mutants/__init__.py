"""Plant faults in a copy of the source, one at a time, and see which claim catches each."""
