"""What the other packages of dpspec use beyond the public names. Private."""

from ._class_table.reader import ClassTable, read_class_table
from ._curve import trace_curve
from ._dimensions import Kind, label_distance, leaf_rows, solve
from ._families import grids
from ._families.infinite import L2Ball, Lines
from ._families.lazy_trees import InfiniteClass, PathCheck, check_paths, written_out
from ._irreducibility.levels import LabelClass, Leaf
from ._irreducibility.subclasses import Labels, Mask, Rows, label_rows
from ._matrix import Matrix
from ._plots import check_plot_path, plot_curve, plot_growth
from ._solver.budget import Budget

__all__ = [
    "Budget",
    "ClassTable",
    "InfiniteClass",
    "Kind",
    "L2Ball",
    "LabelClass",
    "Labels",
    "Leaf",
    "Lines",
    "Mask",
    "Matrix",
    "PathCheck",
    "Rows",
    "check_paths",
    "check_plot_path",
    "grids",
    "label_distance",
    "label_rows",
    "leaf_rows",
    "plot_curve",
    "plot_growth",
    "read_class_table",
    "solve",
    "trace_curve",
    "written_out",
]
