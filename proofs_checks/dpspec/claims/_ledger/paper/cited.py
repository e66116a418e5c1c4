"""What no finite class can check: theorems with limits or unknown constants, and open questions."""

from functools import partial

from .cases import PAPER, paper_row

_CONSTANTS = "Its constants are not given, so no finite case can contradict it."
_LIMIT = "Every finite class is learnable in both senses, so none can test it."
_RESTS = (
    "Its proof uses Lemmas 18, 23, 28, 29 and 34, which are false as printed. With the repairs it "
    "is proved for finite classes: see reglearn-accurate and theorem-1-finite."
)
_ASKED = "The paper asks it. It is about infinite classes, so no check here can answer it."

_cited = partial(paper_row, expected="cited", reason=_CONSTANTS)
_cited_limit = partial(_cited, reason=_LIMIT)
_open = partial(paper_row, expected="open", reason=_ASKED, source=f"{PAPER}, Section 7")

CLAIMS = [
    _cited(
        id="theorem-1",
        statement="Some (ε, δ)-DP learner reaches excess error O(η sfat_η) from "
        "2^Õ(sfat_η) / (ε η^4) examples.",
        source=f"{PAPER}, Theorem 1; the talk's main theorem",
        reason=f"It is asymptotic. {_RESTS}",
    ),
    _cited(
        id="corollary-2",
        statement="If liminf η sfat_η(H) = 0 as η -> 0, then H is privately learnable.",
        reason="Every finite class meets the condition and is privately learnable, so none can "
        "test it. corollary-2-finite proves one sample size for all finite classes under one bound "
        "on sfat. For infinite classes it is argued and not checked; see "
        "open-accuracy-after-repairs.",
    ),
    _cited(
        id="theorem-19",
        statement="Empirical errors converge uniformly, at a rate given by an integral of fat over "
        "scales.",
        source=f"{PAPER}, Theorem 19, after Mendelson and Vershynin (2003)",
    ),
    _cited(
        id="corollary-20",
        statement="With C (fat_cη log(1/η) + log(1/γ)) / η^2 examples, all empirical errors are "
        "within η with probability 1 - γ.",
    ),
    _cited(
        id="corollary-21",
        statement="With as many examples as in Corollary 20, all discretised errors are within 3.",
    ),
    _cited(
        id="corollary-22",
        statement="With C K^2 (fat_2 log K + log(1/γ)) examples, all errors of a class with K "
        "labels are within a constant, with probability 1 - γ.",
    ),
    _cited(
        id="theorem-44",
        statement="With enough examples, RegLearn is (ε, δ)-DP and has excess error at most "
        "30 (sfat_η + 2) η + O(η) with probability 1 - β.",
        reason=f"{_CONSTANTS} {_RESTS} Its privacy is checked by reglearn-private and "
        "reglearn-audited, and theorem-44-on-lines and theorem-44-on-point-functions run it.",
    ),
    _cited(
        id="claim-45",
        statement="RegLearn's first threshold a_1 is (ε, 0)-DP, and with probability 1 - β/4 lies "
        "between d D + D/6 and (d + 1) D above the least error.",
        reason="Its sample size has unknown constants. Its privacy is checked by claim-45-privacy.",
    ),
    _cited(
        id="claim-46",
        statement="With high probability RegLearn outputs an l-bar-irreducible class from some "
        "group's set.",
        reason="Its number of groups has an unknown constant. Its steps are checked by "
        "strong-stability-share, theorem-r, theorem-r-count and proposition-7.",
    ),
    _cited(
        id="claim-47",
        statement="RegLearn's output then has excess error at most 30 (d + 2) η + O(η).",
        reason=f"{_CONSTANTS} {_RESTS} Its combinatorial step is checked by claim-47-core.",
    ),
    _cited(
        id="rakhlin-sridharan-tewari",
        statement="H is online learnable exactly when sfat_α(H) is finite for every α > 0.",
        source=f"Rakhlin, Sridharan and Tewari, as cited in {PAPER}",
        reason="Every finite class has both properties. Finite forms: online-soa and "
        "online-adversary.",
    ),
    _cited_limit(
        id="jung-kim-tewari-necessary",
        statement="If H is privately learnable, then sfat_α(H) is finite for every α > 0.",
        source=f"Jung, Kim and Tewari (2020), as cited in {PAPER}",
    ),
    _cited_limit(
        id="jung-kim-tewari-sufficient",
        statement="If sfat_α(H) stays bounded as α -> 0, then H is privately learnable.",
        source=f"Jung, Kim and Tewari (2020), as cited in {PAPER}",
    ),
    _cited_limit(
        id="bun-livni-moran",
        statement="A binary class is privately learnable exactly when its Littlestone dimension is "
        "finite.",
        source=f"Bun, Livni and Moran (2020), and Alon et al. (2019), as cited in {PAPER}",
    ),
    _open(
        id="open-online-implies-private",
        statement="Is every online learnable real-valued class privately learnable?",
        source=f"The talk on {PAPER}",
    ),
    _open(
        id="open-relaxed-growth",
        statement="Can the growth condition be relaxed, even to η sfat_η <= 1?",
    ),
    _open(
        id="open-polynomial-samples",
        statement="Can the number of examples be made polynomial in sfat_η?",
    ),
    _open(
        id="open-accuracy-after-repairs",
        statement="Do Theorem 44 and Corollary 2 hold with the repaired lemmas, for infinite "
        "classes?",
        source="This project's errata",
        reason="They are proved for finite classes. For infinite ones that is argued, not checked.",
    ),
]
