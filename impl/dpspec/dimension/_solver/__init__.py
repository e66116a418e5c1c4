"""The search for shattered trees. docs/dimension.md explains its rules."""
