"""Reading one private value. Nothing here raises an error or looks at another record."""

import math
import numbers
import re
import unicodedata
from decimal import Decimal
from fractions import Fraction

import attrs
import numpy as np

from dpspec._files._numbers import number_readings, without_currency

_TRUTH = {"true": 1.0, "false": 0.0}
_TO_ASCII = str.maketrans("−０１２３４５６７８９．，＋－％（）", "-0123456789.,+-%()")
_LONGEST_NUMBER = 400
# A share, or a ratio such as 150%, has bounds no larger than this.
_LARGEST_SHARE = 2
# Bounds up to this suit a ratio such as 350%, and a rate such as 3.5%.
_LARGEST_RATIO = 10
# A reading of 1.234 that is over this many times the bounds is the wrong one.
_FARTHEST_OUTLIER = 10

# A spreadsheet keeps a number as text with '12.5, and a program that feeds one with ="12.5".
_KEPT_AS_TEXT = re.compile(r"'([^']*+)'?" r'|="([^"]*+)"')

# What may stand beside a number is listed, since an unknown word may scale the number, as in 5 mln,
# or make it a date. These are the common codes of ISO 4217.
_CODES = """
    AED ARS AUD BDT BGN BHD BOB BRL CAD CHF CLP CNY COP CRC CZK DKK DOP DZD EGP ETB EUR GBP GEL GHS
    GTQ HKD HRK HUF IDR ILS INR IQD IRR ISK JOD JPY KES KRW KWD KZT LKR MAD MMK MXN MYR NGN NOK NPR
    NZD OMR PEN PHP PKR PLN QAR RMB RON RSD RUB RWF SAR SEK SGD THB TND TRY TWD TZS UAH UGX USD UYU
    UZS VES VND XAF XOF ZAR ZMW
"""
_ABBREVIATIONS = "kr dkr nkr skr zł Kč Ft lei лв руб грн TL Fr SFr R RM Rp Rs Tk KSh S/ 円 元 원"
# Not m, which may be millions.
_UNITS = """
    euro euros dollar dollars pound pounds yen yuan rupees pesos kroner kronor
    mg g kg lb lbs oz mm cm km ft in mi miles ml dl l m2 m² sqft km/h mph °C °F ° kcal kW kWh
    ms s sec seconds min mins minutes h hr hrs hour hours day days week weeks month months
    y yr yrs year years bpm mmHg mg/dL mmol/L kg/m2 kg/m²
"""


@attrs.frozen
class Notation:
    """How numbers are written. It settles only 1,234, 1.234 and 95%, which have two readings.

    `thousands` is the mark that separates thousands in those; the other starts decimals. Unless
    that `is_certain`, it too starts decimals where the number would exceed `largest_grouped`. 100%
    stands for the number `whole`, but a percentage past `largest_rate` is a ratio, with 100% as 1.
    Only a numeric column `drops_units`: the category "2 weeks" is not "2 years".
    """

    thousands: str = ","
    is_certain: bool = True
    largest_grouped: float = math.inf
    whole: int = 1
    largest_rate: float = math.inf
    drops_units: bool = False

    @classmethod
    def of_table(cls, separator: str, decimal_mark: str | None) -> "Notation":
        """Return the notation of a CSV. Where commas separate, they are not the decimal mark."""
        mark = decimal_mark or ("," if separator == ";" else ".")
        return cls(".,".strip(mark), is_certain=decimal_mark is not None or separator == ",")

    def within(self, largest: Fraction | int) -> "Notation":
        """Return the notation of a column whose bounds are at most `largest` in size."""
        return attrs.evolve(
            self,
            largest_grouped=math.inf if self.is_certain else _FARTHEST_OUTLIER * float(largest),
            whole=1 if largest <= _LARGEST_SHARE else 100,
            largest_rate=float(2 * largest) if largest <= _LARGEST_RATIO else math.inf,
            drops_units=True,
        )

    def number(self, value: object) -> float:
        """Return the number that `value` stands for, or NaN."""
        try:
            if isinstance(value, str | bytes):
                return self._of_text(_text(value))
            if isinstance(value, numbers.Real | Decimal | np.bool_):
                return float(value)
        except OverflowError:
            return math.inf if value > 0 else -math.inf  # type: ignore[operator]
        except (ValueError, TypeError, ZeroDivisionError):
            pass
        return math.nan

    def _of_text(self, text: str) -> float:
        if self.thousands != "." and "_" not in text:
            try:
                return float(text)
            except ValueError:
                pass
        if len(text := text.strip()) > _LONGEST_NUMBER:
            return math.nan
        text = text.translate(_TO_ASCII)
        if kept := _KEPT_AS_TEXT.fullmatch(text):
            text = "".join(kept.groups("")).strip()
        bare = _without_unit if self.drops_units else without_currency
        text = bare(text)
        if text.endswith("%"):
            percent = self._plain(text[:-1].rstrip())
            return percent / (100 if abs(percent) > self.largest_rate else 100 // self.whole)
        if text.startswith("(") and text.endswith(")"):
            return -self._plain(bare(text[1:-1].strip()))
        return _TRUTH[text.lower()] if text.lower() in _TRUTH else self._plain(text)

    def _plain(self, text: str) -> float:
        readings = number_readings(text)
        if len(set(readings.values())) > 1:
            mark = "," if "," in text else "."
            grouped = readings[".,".strip(mark)]
            is_grouped = mark == self.thousands and abs(float(grouped)) <= self.largest_grouped
            return float(grouped if is_grouped else readings[mark])
        top, _, bottom = next(iter(readings.values()), "nan").partition("/")
        return float(top) / float(bottom or 1)


def is_ambiguous(value: object, notation: Notation, low: float, high: float) -> bool:
    """Return whether `value` is text such as 1,234, or a percentage whose other reading fits."""
    if not isinstance(value, str):
        return False
    if (text := value.strip()).endswith("%"):
        notation = notation.within(Fraction(max(abs(low), abs(high))))
        ways = (attrs.evolve(notation, whole=whole, largest_rate=math.inf) for whole in (1, 100))
        others = {way.number(text) for way in ways} - {notation.number(text)}
        return any(low <= reading <= high for reading in others)
    return len(set(number_readings(_without_unit(text)).values())) > 1


def is_blank(value: object) -> bool:
    """Return whether `value` is None or empty text."""
    return value is None or (isinstance(value, str) and not value.strip())


def as_word(value: object) -> str:
    """Return the form in which " Yes", "yes" and "YES" are equal; empty if it is no category."""
    if not isinstance(value, str | bytes | bool | np.bool_):
        return ""
    return " ".join(unicodedata.normalize("NFC", _text(value)).casefold().split())


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _any_of(words: str) -> str:
    return rf"(?:{'|'.join(map(re.escape, words.split()))})\.?"


_CURRENCY = _any_of(_CODES + _ABBREVIATIONS)
_WITH_A_UNIT = re.compile(
    rf"([+-]?){_CURRENCY}\s*+([+\-\d].*)|(.*\d)\s*+(?:{_CURRENCY}|{_any_of(_UNITS)})", re.IGNORECASE
)


def _without_unit(text: str) -> str:
    """Return `text` without its currency or unit: R$ 5, USD 5, 5 kr and 5 kg are all 5."""
    found = _WITH_A_UNIT.fullmatch(text := without_currency(text))
    return "".join(found.groups("")) if found else text
