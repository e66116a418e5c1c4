"""The curves of accountants, which are known by their methods: no library is imported."""

from typing import Any

from dpspec._registry import Accountants, adapter_of
from dpspec.definitions import InputError

from .functions import from_delta_function, from_epsilon_function
from .points import Points

_DELTA_METHODS = ("get_delta", "get_delta_for_epsilon")
_METHODS = (*_DELTA_METHODS, "get_epsilon")
# The names that an accountant's `neighboring_relation` has for the relations of our domains.
_RELATIONS = {"ADD_OR_REMOVE_ONE": "add-remove", "REPLACE_ONE": "replace"}


def accountant_of(given: object) -> Any:
    """Return the accountant that `given` is or holds, as a training engine does, or else None.

    Only a library's own method is replaced by its accountant. Any other may add to what that says.
    """
    if getattr(given, "__name__", None) in _METHODS and _accountants_of(given):
        given = getattr(given, "__self__", None)
    held = getattr(given, "accountant", None)
    libraries = map(_accountants_of, _methods(given))
    if held is not None and all(each and each.are_wrapped for each in libraries):
        given = held
    return given if not isinstance(given, type) and _methods(given) else None


def _methods(given: object, names: tuple[str, ...] = _METHODS) -> list[Any]:
    return [method for name in names if callable(method := getattr(given, name, None))]


def _accountants_of(defined: object) -> Accountants | None:
    """Return what is known of the accountants of the library that defines a class or a method."""
    adapter = adapter_of(getattr(defined, "__module__", None))
    return adapter.accountants if adapter else None


def accountant_points(accountant: Any) -> tuple[Points, Points]:
    """Return what it claims now, as (ε, δ) points or else as Rényi orders."""
    has_empty_ledger = type(getattr(accountant, "ledger", None)).__name__ == "NoOpDpEvent"
    if has_empty_ledger or getattr(accountant, "history", None) == []:
        raise InputError(
            f"The {type(accountant).__name__} has counted no step, so it claims that nothing is "
            "released. Pass it after training, or after telling it of the steps."
        )
    if delta_at := _methods(accountant, _DELTA_METHODS):
        # A pessimistic accountant's δ can pass 1.
        return from_delta_function(lambda epsilon: min(delta_at[0](epsilon), 1.0)), ()
    library = _accountants_of(accountant.get_epsilon)
    if library and library.points and (points := library.points(accountant)):
        return points  # type: ignore[no-any-return]
    return from_epsilon_function(accountant.get_epsilon), ()


def check_relation(relation: str, *stated: object) -> None:
    """Refuse an accountant among `stated` that counts for the other relation between datasets."""
    for accountant in (each for each in map(accountant_of, stated) if each is not None):
        own = getattr(getattr(accountant, "neighboring_relation", None), "name", None)
        libraries = filter(None, map(_accountants_of, type(accountant).__mro__))
        fixed = (library.relation for library in libraries if library.relation)
        assumed = next(fixed, _RELATIONS.get(own or ""))
        if assumed and relation in _RELATIONS.values() and relation != assumed:
            raise InputError(
                f"The accountant's curve is for {assumed} neighbours, and these are {relation} "
                f"neighbours, of which it claims nothing. Give the domain relation='{assumed}', "
                "or pass a list of (epsilon, delta) points as a claim of your own."
            )
