"""Irreducibility, SOA and decompositions: Sections 4 and 5.2 of Golowich (2021).

Classes here take the labels 1, 2, ..., and "dimension" means sfat_2.
"""
