"""Events: sets of outputs, and how promising ones are learnt from two samples."""
