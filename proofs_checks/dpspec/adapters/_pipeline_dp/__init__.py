"""PipelineDP's local backend. Its noise is PyDP's, and all its own arithmetic runs as it is.

Other releases are refused, since the adapter knows its stages by name.
"""

from dpspec._registry import deferred, register

register(
    "pipeline_dp",
    tested_with=["0.3"],
    hides_frames=True,
    follow=deferred(f"{__name__}.stages:follow"),
)
