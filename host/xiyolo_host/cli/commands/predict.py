"""`xiyolo-host predict`."""

from pathlib import Path

import click

from xiyolo_host.cli import options

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("predict")
@click.argument("models", metavar="[MODEL]...", nargs=-1)
@click.option("--estimator", required=True, type=_FILE, help="The file of `fit` or `calibrate`.")
@click.option("--ops", type=_FILE, help="A CSV of op tables: all its models, or those named.")
@click.option("--data", type=Path, help="A data set that gives untrained models classes and size.")
@click.option("--size", metavar="PX|WxH", help="Input size. With --data, PX is the long side.")
@click.option("--explain", is_flag=True, help="Split the energy by stage and by kind of op.")
@options.as_json
def command(
    models: tuple[str, ...],
    estimator: Path,
    ops: Path | None,
    data: Path | None,
    size: str | None,
    explain: bool,
    as_json: bool,
) -> None:
    """Predict models' energy and latency on a device, without running them.

    MODEL is a .tflite file, a folder of them, a trained run, a genome file or a built-in name.

    \b
    Example:
      xiyolo-host predict xiyolo-n yolo12n@416 mine.tflite --estimator drone.json --explain
    """
    from xiyolo_host.cli.prediction_tables import print_predictions
    from xiyolo_host.estimation.predicting import predict

    predictions = predict(models, estimator, ops=ops, data=data, size=size, explain=explain)
    print_predictions(predictions, as_json)
