from dpspec._registry import register

from . import frames, scalars
from .values import PandasValues

register(
    "pandas", tested_with=["2.1", "3.1"], values=PandasValues(), frames=frames, scalars=scalars
)
