"""All that a tensor holds: its entries, its gradient, and the memory and the graph behind it."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpspec._values.libraries import NamedParts, ValueReader, library_name


def is_tensor(value: object) -> bool:
    return hasattr(type(value), "__torch_function__")


class TorchValues(ValueReader):
    def as_builtin(self, value: Any) -> Any:
        # The value is asked, and not its class, so that a proxy for a tensor is read as one.
        if isinstance(value, type) or not (hasattr(value, "detach") and hasattr(value, "to_dense")):
            return value
        plain = value.detach().cpu().to_dense().resolve_conj().resolve_neg()
        try:
            return plain.numpy()
        except TypeError:  # numpy lacks bfloat16 and the like
            return plain.float().numpy()

    def traced_parts(self, value: Any, *, is_output: bool) -> NamedParts | None:
        if (library_name(value), type(value).__name__) == ("torch", "Generator"):
            return ()
        if not is_tensor(value):
            return None
        return [*_own_parts(value), *(_parts_behind(value) if is_output else ())]

    def memory(self, value: Any) -> NDArray[Any] | None:
        return _as_array(value) if is_tensor(value) else None

    def preview(self, value: Any, most: int) -> tuple[int, list[Any]] | None:
        if type(value).__name__ not in ("Tensor", "Parameter"):
            return None
        return value.numel(), value.detach().reshape(-1)[:most].tolist()


def _as_array(tensor: Any) -> NDArray[Any] | None:
    try:
        return np.asarray(tensor.numpy(force=True))
    except (RuntimeError, TypeError):  # It is sparse, or numpy lacks its dtype.
        return None


def to_numpy(tensor: Any) -> NDArray[Any] | None:
    """Return a tensor's entries, in its own memory if numpy has its type, or None on failure."""
    with contextlib.suppress(RuntimeError, TypeError):
        return _as_array(tensor.float() if str(tensor.dtype) == "torch.bfloat16" else tensor)
    return None


def _entries(tensor: Any) -> Any:
    if (array := _as_array(tensor)) is not None:
        return array
    with contextlib.suppress(RuntimeError, TypeError):
        if tensor.layout == sys.modules["torch"].strided:
            return _as_array(tensor.dequantize() if tensor.is_quantized else tensor.float())
        stored = tensor.detach().to_sparse().coalesce()
        return tuple(tensor.shape), _entries(stored.indices()), _entries(stored.values())
    return None


def _own_parts(tensor: Any) -> NamedParts:
    yield from ((".dtype", str(tensor.dtype)), (".data", _entries(tensor)))
    yield ".grad", tensor.grad if tensor.is_leaf else None
    # Opacus leaves the sum of gradients, before noise, in an attribute of each parameter.
    yield from ((f".{name}", part) for name, part in vars(tensor).items())


def _parts_behind(tensor: Any) -> NamedParts:
    # `torch.save` writes all the memory behind a view.
    if tensor.layout == sys.modules["torch"].strided:
        size = tensor.untyped_storage().nbytes() // tensor.element_size()
        whole = tensor.detach().as_strided([size], [1], 0)
        yield ".untyped_storage()", _entries(whole) if size > tensor.numel() else None
    yield ".grad_fn", list(_saved_by(tensor.grad_fn))


def _saved_by(node: Any) -> Iterator[Any]:
    """Yield the numbers that a tensor's graph keeps for its backward pass."""
    waiting, seen = [node], set()
    while waiting:
        if (node := waiting.pop()) is not None and node not in seen:
            seen.add(node)
            waiting += [each for each, _ in node.next_functions]
            for name in (name for name in dir(node) if name.startswith("_saved_")):
                with contextlib.suppress(RuntimeError):  # A backward pass has freed it.
                    yield _entries(saved) if is_tensor(saved := getattr(node, name)) else None
