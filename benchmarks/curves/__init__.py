"""Idealised DP-SGD, audited against an accountant's whole curve."""
