"""Google's accountants, whose public methods give a claim's curve."""

from dpspec._registry import Accountants, register

register("dp_accounting", tested_with=["0.7"], accountants=Accountants())
