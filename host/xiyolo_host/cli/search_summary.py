"""What `search` and `optimize` print."""

import shlex

import click
from rich.table import Table

from xiyolo_host.cli import console
from xiyolo_host.optimizing.optimize import Optimized
from xiyolo_host.optimizing.plan import Plan
from xiyolo_host.optimizing.searching import PLOT_FILE, Search
from xiyolo_host.wording import energy_text, figure
from xiyolo_search.search.journal import Paused


def print_paused(pause: Paused, as_json: bool) -> None:
    if as_json:
        console.print_json({"finished": False, "next": str(pause)})
    else:
        console.stdout.print(str(pause), soft_wrap=True)


def print_search(found: Search) -> None:
    winner = found.winner
    table = Table("Pareto front", "Input", "Net mJ", "Energy is", f"Val {found.metric}", box=None)
    for subnet in found.outcome.front:
        table.add_row(
            str(found.genome_file(subnet).relative_to(found.out)),
            str(subnet.genome.size),
            f"{subnet.net_mj:.4g}",
            subnet.energy_source,
            f"{subnet.accuracy:.3f}",
        )
    console.stdout.print(table)
    energy = winner.measured or winner.predicted
    console.stdout.print(
        f"\nWinner: {found.genome_file(winner)}, of {len(found.outcome.scored)} subnets scored.\n"
        f"  {energy.net_mj:.4g} mJ an inference ({winner.energy_source}), against a budget of "
        f"{found.limits.energy_mj:.4g} mJ\n"
        f"  {found.metric} {winner.accuracy:.3f} on val, with the supernet's weights\n"
        f"Plot: {found.out / PLOT_FILE}",
        soft_wrap=True,
    )
    if winner not in found.outcome.front:
        console.note("The winner is off the front: shared weights under-rate larger subnets.")


def describe_plan(plan: Plan) -> str:
    training = "Training is not timed with --only drone."
    if (hours := plan.training_hours) is not None:
        time = f"{hours:.1f} hours" if hours >= 1 else f"{60 * hours:.1f} minutes"
        training = f"Training and scoring: about {time} on this machine."
    return (
        f"The data, the delegate and the budget of {plan.budget_mj:.4g} mJ are in order.\n"
        f"Networks will be {plan.precision}, with inputs up to {plan.space.base.size}.\n"
        f"Measuring: about {plan.drone_minutes:.1f} minutes on the device.\n{training}"
    )


def print_optimized(optimized: Optimized, as_json: bool) -> None:
    """Exits with 1 if the final file is over the budget by more than its interval."""
    winner, budget_mj = optimized.winner, optimized.plan.budget_mj
    models = [winner, *optimized.baselines]
    if as_json:
        console.print_json({"finished": True, **optimized.to_json()})
    else:
        energy = "Net mJ" + " (simulated)" * winner.result.simulated
        split = winner.exported.split
        table = Table("Model", energy, "ms", f"mAP50 on {split}", "mAP50-95", box=None)
        for each in models:
            exported = each.exported
            scores = (f"{score:.3f}" for score in (exported.map50, exported.map50_95))
            costs = energy_text(each.result), figure(each.result.latency_ms)
            table.add_row(exported.name, *costs, *scores)
        console.stdout.print(table)
        console.stdout.print(
            f"Budget: {budget_mj:.4g} mJ\nModel to fly: {winner.exported.file}\n"
            f"Report: {optimized.report_file}\n"
            f"To try it: xiyolo-host detect {shlex.quote(str(winner.exported.file))} IMAGES",
            soft_wrap=True,
        )
    for each in models:
        for warning in each.result.warnings:
            console.warn(f"{each.exported.name}: {warning}")
    if not optimized.within_latency:
        console.warn(
            f"The trained model takes {figure(winner.result.latency_ms)} ms, over --max-latency-ms."
        )
    if not optimized.within_budget:
        over = f"The trained model measures {energy_text(winner.result)} mJ, over the budget"
        if (winner.result.net_mj_low or 0) > budget_mj:
            raise click.ClickException(
                f"{over}. Take a cheaper genome from {optimized.search.out}."
            )
        console.warn(f"{over}, though its interval reaches below it.")
