"""The trainings by name, apart from their code so that listing them needs no torch."""

import attrs

CONTROL_NAME, LARGE_NAME = "correct", "correct, 100,000 weights and 50 steps"


@attrs.frozen
class Entry:
    """`seconds` is what the trace may take."""

    environment: str = "opacus"
    seconds: float = 30


CATALOGUE = {
    "the divisor comes from the data": Entry(),
    "fixed batches count as samples": Entry(),
    "ghost clipping ignores the norm": Entry("opacus-older"),
    "ghost clipping counts a chunk twice": Entry("opacus-older"),
    "noise without the clipping norm": Entry(),
    "noise divided by the batch size": Entry(),
    "the same noise at each step": Entry(),
    "clipping after averaging": Entry(),
    "an accountant that misses steps": Entry(),
    "shuffled batches": Entry(),
    CONTROL_NAME: Entry(),
    LARGE_NAME: Entry(seconds=180),
}
