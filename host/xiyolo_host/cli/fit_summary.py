"""What `fit` and `calibrate` print."""

from xiyolo_host.cli import console
from xiyolo_host.estimation.fitting import Fit
from xiyolo_host.wording import printable


def print_fit(fit: Fit, as_json: bool) -> None:
    for warning in fit.warnings:
        console.warn(printable(warning))
    if as_json:
        console.print_json(fit.to_json())
        return
    estimator, held_out = fit.estimator, fit.held_out
    kind = "SIMULATED" if estimator.simulated else "measured"
    lines = [f"Fitted on {len(estimator.samples)} {kind} results of: {estimator.device}"]
    lines += [f"The prior draws on: {source}" for source in estimator.sources]
    if held_out:
        lines.append(
            f"{held_out.method.capitalize()} error of net energy: "
            f"{held_out.mean_error_percent:.1f}% on average, with {held_out.inside_interval} of "
            f"{len(estimator.samples)} inside their 90% interval."
        )
    lines.append(f"Wrote {fit.file}. Next: xiyolo-host predict MODEL --estimator {fit.file}")
    console.stdout.print(printable("\n".join(lines)), soft_wrap=True)
