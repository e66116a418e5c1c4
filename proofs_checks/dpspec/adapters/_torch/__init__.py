"""torch's tensors, and its draws on the CPU."""

from dpspec._registry import deferred, register

from .values import TorchValues

register(
    "torch",
    tested_with=["2.13"],
    follow=deferred(f"{__name__}.draws:follow"),
    generators=deferred(f"{__name__}.generators:TorchGenerators"),
    is_operand=lambda kind: hasattr(kind, "__torch_function__"),
    from_numpy=deferred(f"{__name__}.arithmetic:from_numpy"),
    to_numpy=deferred(f"{__name__}.arithmetic:to_numpy"),
    values=TorchValues(),
    hides_frames=True,
    hides_objects=True,
)
