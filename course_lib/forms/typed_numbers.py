"""Numbers as people write them: rounded, as a percentage, or with a decimal comma."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

NUMBER = re.compile(r"(?P<digits>(?:\d+[.,]\d+|\.\d+|\d+)(?:[eE]-\d{1,2})?)\s*(?P<percent>%)?")


@dataclass(frozen=True)
class TypedNumber:
    value: float
    decimals: int  # how many were written
    percent_sign: bool = False

    @classmethod
    def of(cls, value: float) -> "TypedNumber":
        # Seven digits drop the noise of arithmetic: 0.31 - 0.29 has two decimals, not eighteen.
        return cls(value, _decimals(f"{value:.7g}"))

    @classmethod
    def written(cls, found: re.Match[str]) -> "TypedNumber":
        digits = found["digits"].replace(",", ".")
        return cls(float(digits), _decimals(digits), bool(found["percent"]))

    def states(self, exact: float, *, or_percent: bool = True) -> bool:
        """Whether this is `exact`, correctly rounded to two significant digits or more."""
        if not self.percent_sign and self._is_rounding_of(exact, fewest_decimals=2):
            return True
        return or_percent and self._is_rounding_of(100 * exact, fewest_decimals=0)

    def is_rough_for(self, exact: float) -> bool:
        """Whether this is `exact` rounded to two decimals, where that leaves only one digit."""
        return self.value != 0 and _rounds(exact, self.value, max(self.decimals, 2))

    def _is_rounding_of(self, exact: float, fewest_decimals: int) -> bool:
        if not math.isfinite(exact):
            return False
        for_two_digits = 1 - math.floor(math.log10(abs(exact))) if exact else 0
        return _rounds(exact, self.value, max(self.decimals, fewest_decimals, for_two_digits))

    def among(self, options: Iterable[float], *, or_percent: bool = False) -> list[float]:
        """The option that this figure equals, or else all those that round to it."""
        options = list(options)
        scales = [100] if self.percent_sign else [1, 100] if or_percent and self.value >= 1 else [1]
        pairs = [(option, scale * option) for scale in scales for option in options]
        equal = [option for option, size in pairs if math.isclose(size, self.value, rel_tol=1e-5)]
        return equal[:1] or [
            option
            for option, size in pairs
            if _rounds(size, self.value, self.decimals) and abs(size - self.value) < 0.4 * size
        ]


def _decimals(digits: str) -> int:
    return max(0, -int(Decimal(digits).as_tuple().exponent))


def _rounds(exact: float, written: float, decimals: int) -> bool:
    """Halves may go either way, and the last term forgives single-precision arithmetic."""
    return abs(exact - written) <= 0.5 * 10.0**-decimals + 1e-6 * abs(exact) + 1e-7
