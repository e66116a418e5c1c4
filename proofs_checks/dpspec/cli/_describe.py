"""`dpspec describe`."""

from pathlib import Path

import click

from dpspec._files import check_outputs, write_atomically
from dpspec.definitions import InputError
from dpspec.learning import Model, TreeModel

from ._options import FILE
from ._terminal import say, warn


@click.command()
@click.argument("model_path", metavar="MODEL.json", type=FILE)
@click.option("--svg", type=FILE, metavar="FILE", help="Also draw trees or curves in this file.")
def command(model_path: Path, svg: Path | None) -> int:
    """Print trees, curves or a linear model in words. This reads no data, and spends no budget."""
    model = Model.load(model_path)
    if model.predictions:
        raise InputError(
            f"{model_path} is a table of predictions, from the {model.method} method. Read them "
            "there, or learn with --method trees."
        )
    check_outputs([svg], inputs=[model_path])
    if svg:
        if not isinstance(model, TreeModel):
            raise InputError(f"{model_path} is a linear model, which has no picture. Drop --svg.")
        write_atomically(svg, model.to_svg())
    say(str(model))
    if model.seeded:
        warn("Warning: a seed fixed the noise. Do not release this model.")
    return 0
