from dpspec._registry import register

from .values import TorchValues

register("torch", tested_with=["2.13"], values=TorchValues())
