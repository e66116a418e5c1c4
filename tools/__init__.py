"""Programs that build parts of the repository. None of this is in the wheel."""
