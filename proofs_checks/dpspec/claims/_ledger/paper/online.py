"""Online learning: sfat bounds the large errors from above and below."""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from functools import cache, partial

from hypothesis import strategies as st

from dpspec import dimension
from dpspec.definitions import FiniteClass, ShatteringCertificate, sfat
from dpspec.learning import OnlineSOA, shattering_adversary
from dpspec.learning._online import Answers

from ... import strategies
from ..._claim import Claim, Outcome, Profile, efforts, tagged
from ..foundations.sfat_definition import Scaled
from .cases import all_classes

_SOURCE = "The game behind Rakhlin, Sridharan and Tewari's theorem, cited in the talk"
_TIGHT = "the bound is reached"


def _tiny(profile: Profile) -> Iterator[Scaled]:
    classes = all_classes(2, 3, 2 if profile == "quick" else 5)
    for labelled, alpha in itertools.product([*all_classes(1, 4), *classes], (1, 2)):
        yield Scaled(FiniteClass.of(labelled), Fraction(alpha))


_GAMES = st.builds(Scaled, strategies.classes(max_points=4, max_size=8), strategies.scales())


def _most_errors(game: Scaled, size: Fraction) -> int:
    """Return the most errors of `size` or more that any realisable sequence draws from SOA."""

    @cache
    def worst(learner: OnlineSOA) -> int:
        counts = [0]
        for x in range(game.H.points):
            guess, values = learner.predict(x), {h[x] for h in learner.version_space}
            if len(values) > 1:
                errs = {y: not -size < guess - y < size for y in values}
                counts += [errs[y] + worst(learner.after(x, y)) for y in values]
            elif guess not in values:
                return len(game.H)  # The same error could be drawn for ever.
        return max(counts)

    return worst(OnlineSOA(game.H, game.alpha))


def _errors_are_few(game: Scaled) -> Outcome:
    errors, bound = _most_errors(game, game.alpha), sfat(*game)
    note = f"SOA can be made to err {errors} times, and sfat is {bound}."
    tags = tagged({_TIGHT: errors == bound})
    return Outcome(errors <= bound, nontrivial=errors > 0, tags=tags, note=note)


def _exact_labels_force_errors(game: Scaled) -> Outcome:
    errors, bound = _most_errors(game, game.alpha / 2), sfat(*game)
    note = f"sfat is {bound}, but no sequence draws more errors from SOA than {errors}."
    return Outcome(errors >= bound, nontrivial=bound > 0, note=note)


def _guess(
    certificate: ShatteringCertificate, offsets: tuple[int, ...], _: int, answers: Answers
) -> Fraction:
    """Predict just below, on or just above the witness of the node that the answers lead to."""
    index = 0
    for _node, edge in answers:
        index = 2 * index + (2 if edge > 0 else 1)
    return certificate.tree.nodes[index].witness + offsets[len(answers)] * certificate.alpha / 4


def _the_adversary_forces_errors(game: Scaled) -> Outcome:
    certificate, depth = dimension.sfat(*game).certificate, sfat(*game)
    if certificate is None:
        return Outcome(False, note="A nonempty class has no certificate.")
    for offsets in itertools.product((-1, 0, 1), repeat=depth):
        h, guesses = shattering_adversary(certificate, partial(_guess, certificate, offsets))
        errors = sum(abs(h[x] - guess) >= game.alpha / 2 for x, guess in guesses)
        if h not in game.H.members or errors < depth:
            return Outcome(False, note=f"The guesses {guesses} err only {errors} times on {h}.")
    return Outcome(True, nontrivial=depth > 0, tags=tagged({"depth above 1": depth > 1}))


_on_games = partial(
    Claim, source=_SOURCE, listed=_tiny, generated=_GAMES, code=["dpspec.learning.OnlineSOA"]
)

CLAIMS = [
    _on_games(
        id="online-soa",
        statement="On any sequence labelled by a member of H, the learner that predicts the y "
        "maximising sfat_α{h in V : h(x) = y} errs by α or more at most sfat_α(H) times.",
        check=_errors_are_few,
        **efforts(_TIGHT, quick=20, thorough=200),
    ),
    _on_games(
        id="online-adversary",
        statement="An adversary that walks a shattered tree, and tells only the edge taken, forces "
        "any learner to err by α/2 or more sfat_α(H) times.",
        check=_the_adversary_forces_errors,
        code=["dpspec.learning.shattering_adversary"],
        **efforts("depth above 1"),
    ),
    _on_games(
        id="false-adversary-with-exact-labels",
        statement="An adversary that tells h(x) itself can force any learner to err by α/2 or more "
        "sfat_α(H) times.",
        source="A tempting misreading of online-adversary",
        expected="refuted",
        check=_exact_labels_force_errors,
    ),
]
