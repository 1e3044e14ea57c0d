"""Words of result files that are stored as they are, so that questions must know them too."""

import re
import unicodedata
from functools import lru_cache

EXPECTED = (
    *("expected", "expected result", "expected answer", "expected status", "expected outcome"),
    *("known result", "known answer", "correct result", "correct answer", "ground truth"),
)
OPTIMAL = "(integer )?optimal( solution( found)?|, tolerance)?|opt|(s )?optimum( found)?"
SWITCHES = {
    **dict.fromkeys(("true", "yes", "y", "on", "enabled"), 1),
    **dict.fromkeys(("false", "no", "n", "off", "disabled"), 0),
}
TRUTH = {
    **SWITCHES,
    **dict.fromkeys(("1", "1.0", "t", *"\u2713\u2714\u2705"), 1),
    **dict.fromkeys(("0", "0.0", "f", *"\u2717\u2718\u274c"), 0),
}


@lru_cache(2**16)
def normal(word: str) -> str:
    """Return a column's name or a status without the differences of case and punctuation."""
    return " ".join(re.sub(r"[_()-]", " ", unicodedata.normalize("NFKC", word).lower()).split())
