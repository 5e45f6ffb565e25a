"""`xiyolo-host export`."""

from pathlib import Path

import click

from xiyolo_host.cli import options


@click.command("export")
@click.argument("model")
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The .tflite file to write.",
)
@click.option(
    "--precision",
    type=click.Choice(["fp16", "fp32", "int8"], case_sensitive=False),
    default="fp16",
    show_default=True,
    help="fp16 suits the GPU, and int8 the NPU.",
)
@click.option(
    "--data",
    type=click.Path(path_type=Path),
    help="A data set, or any folder of images, to calibrate int8 on.  [default: a run's own]",
)
@click.option("--size", metavar="PX|WxH", help="Input size. With --data, PX is the long side.")
@click.option("--no-check", is_flag=True, help="Do not compare the file's output with torch's.")
@click.option("--force", is_flag=True, help="Replace files that an export did not write.")
@options.as_json
def command(
    model: str,
    out: Path,
    precision: str,
    data: Path | None,
    size: str | None,
    no_check: bool,
    force: bool,
    as_json: bool,
) -> None:
    """Write a model as a TFLite file that the drone can run.

    MODEL is a trained run, a genome file or a built-in name such as xiyolo-n or yolo12s@416.
    A labels file and a configuration for voxl-tflite-server are written beside the file.

    \b
    Example:
      xiyolo-host export runs/people --out people.tflite
      xiyolo-host export runs/people --out people8.tflite --precision int8 --data people/
    """
    from dataclasses import asdict

    from xiyolo_host.cli import console
    from xiyolo_search.export.exporting import export_model
    from xiyolo_search.networks.loading import load_network
    from xiyolo_search.networks.weights import parameter_count

    dataset = None
    if data is not None:
        from xiyolo_search.datasets import load_dataset

        dataset = load_dataset(data, need_labels=False)
    network = load_network(model, size=size, dataset=dataset)
    export = export_model(network, out, precision, dataset, check=not no_check, force=force)
    for warning in (*(dataset.warnings if dataset else ()), *export.warnings):
        console.warn(warning)
    graph, agreement = network.graph, export.agreement
    if as_json:
        console.print_json(
            {
                "model": model,
                "file": str(export.file),
                "labels_file": str(export.labels_file),
                "config_file": str(export.config_file),
                "precision": precision,
                "untrained": not network.trained,
                "width_px": graph.size.width,
                "height_px": graph.size.height,
                "class_names": network.class_names,
                "parameters": parameter_count(graph),
                "size_bytes": export.size_bytes,
                "torch_check": asdict(agreement) if agreement else None,
            }
        )
        return
    checked = "Not checked against torch."
    if agreement:
        checked = (
            f"Against torch, scores differ by {agreement.score_error:.2g} and boxes by "
            f"{agreement.box_error_px:.2g} px."
        )
    console.stdout.print(
        f"Wrote {export.file}: {'trained' if network.trained else 'untrained'}, {precision}, "
        f"{graph.size.width}x{graph.size.height} px, {graph.classes} classes, "
        f"{parameter_count(graph):,} parameters, {export.size_bytes / 1e6:.1f} MB.\n"
        f"{checked}\n"
        f"For voxl-tflite-server: {export.labels_file} and {export.config_file}",
        soft_wrap=True,
    )
