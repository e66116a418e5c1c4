"""The plugin's options. Each may be given on the command line or in pytest's configuration."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NoReturn

import pytest

_PROFILES: Mapping[str, Mapping[str, float]] = {
    "quick": {"max_seconds": 10, "max_draws": 10**6},
    "standard": {},
    "thorough": {"max_seconds": 600, "max_draws": 10**8},
}
_LEAST_RATE = 1e-9

_OPTIONS = {
    "profile": ("NAME", "each audit's budget: quick, standard (the default), thorough, or yours"),
    "false_alarm_rate": ("P", "the greatest chance that any audit of the run fails a true claim"),
    "workers": ("N", "draw in N processes"),
    "scheduler": ("ADDRESS", "draw on the Dask cluster that has this scheduler"),
    "witnesses": ("FOLDER", "where witnesses are saved (default: .dpspec/witnesses), or 'off'"),
    "report": ("FILE", "write the audits and traces as JSON"),
    "html": ("FILE", "write the audits and traces as one HTML page"),
}


def _flag(name: str) -> str:
    return f"--dpspec-{name.replace('_', '-')}"


def pytest_addoption(parser: pytest.Parser) -> None:
    """Declare the options."""
    group = parser.getgroup("dpspec", "privacy audits and traces (dpspec)")
    for name, (metavar, text) in _OPTIONS.items():
        group.addoption(_flag(name), metavar=metavar, help=text)
        parser.addini(f"dpspec_{name}", text)
    parser.addini(
        "dpspec_profiles", "lines such as 'nightly: max_seconds=1800 max_draws=1e9'", "linelist"
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """The options, checked. `defaults` are keywords of `audit` that a test may override."""

    profile: str
    defaults: Mapping[str, Any]
    false_alarm_rate: float | None
    witnesses: Path | None
    report: Path | None
    html: Path | None

    @classmethod
    def of(cls, config: pytest.Config) -> "Settings":
        """Read the options, or stop pytest with a usage error."""
        profile, profiles = _text(config, "profile").lower() or "standard", _profiles(config)
        if profile not in profiles:
            _refuse(_flag("profile"), profile, f"Choose one of {', '.join(profiles)}.")
        defaults: dict[str, Any] = dict(profiles[profile])
        if workers := _text(config, "workers"):
            defaults["workers"] = _count(workers, _flag("workers"))
        if scheduler := _text(config, "scheduler"):
            defaults["scheduler"] = scheduler
        rate = _text(config, "false_alarm_rate")
        folder = _path(config, "witnesses") or config.rootpath / ".dpspec" / "witnesses"
        return cls(
            profile=profile,
            defaults=defaults,
            false_alarm_rate=_rate(rate) if rate else None,
            witnesses=None if _text(config, "witnesses").lower() == "off" else folder,
            report=_path(config, "report"),
            html=_path(config, "html"),
        )


def _text(config: pytest.Config, name: str) -> str:
    key = f"dpspec_{name}"
    try:
        return str(config.getoption(key) or config.getini(key)).strip()
    except TypeError:
        raise pytest.UsageError(f"{key} is not text. Put its value in quotes.") from None


def _path(config: pytest.Config, name: str) -> Path | None:
    typed = config.getoption(f"dpspec_{name}")
    base = config.invocation_params.dir if typed else config.rootpath
    return base / Path(text).expanduser() if (text := _text(config, name)) else None


def _profiles(config: pytest.Config) -> dict[str, Mapping[str, float]]:
    readers: dict[str, Callable[[str, str], float]] = {
        "max_seconds": _positive,
        "max_draws": _count,
        "workers": _count,
    }
    profiles = dict(_PROFILES)
    for line in config.getini("dpspec_profiles"):
        name, colon, rest = line.lower().partition(":")
        words = rest.replace("=", " ").replace(", ", " ").split()
        keys, values = [key.replace("-", "_") for key in words[::2]], words[1::2]
        if not colon or len(set(keys) & set(readers)) * 2 != len(words) or not words:
            remedy = f"Write 'NAME: KEY=NUMBER ...', with keys from {', '.join(readers)}."
            _refuse("dpspec_profiles", line, remedy)
        profiles[name.strip()] = {
            key: readers[key](value, key) for key, value in zip(keys, values, strict=True)
        }
    return profiles


def _number(text: str, name: str, is_allowed: Callable[[float], bool], wanted: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    return number if is_allowed(number) else _refuse(name, text, f"Write {wanted}.")


def _positive(text: str, name: str) -> float:
    return _number(text, name, lambda x: 0 < x < math.inf, "a number above 0")


def _count(text: str, name: str) -> int:
    return int(_number(text, name, lambda x: x >= 1 and x.is_integer(), "a whole number from 1 up"))


def _rate(text: str) -> float:
    wanted = f"a probability from {_LEAST_RATE} to 0.5, such as 0.001"
    return _number(text, _flag("false_alarm_rate"), lambda x: _LEAST_RATE <= x <= 0.5, wanted)


def _refuse(name: str, value: str, remedy: str) -> NoReturn:
    raise pytest.UsageError(f"dpspec: {name} cannot be {value!r}. {remedy}")
