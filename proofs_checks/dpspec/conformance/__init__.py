"""Testing a port: the vectors, the reference's server and the runner behind `dpspec conform`.

Nothing here is a Python interface.
"""
