"""The picture of a search: every subnet scored, the Pareto front, the budget and the winner."""

from io import BytesIO

from matplotlib.figure import Figure

from xiyolo_search.search.genome_search import Outcome, Subnet


def draw_front(outcome: Outcome, budget_mj: float, metric: str) -> bytes:
    """A PNG file."""
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    measured = [subnet for subnet in outcome.scored if subnet.measured]
    predicted = [subnet for subnet in outcome.scored if not subnet.measured]
    for subnets, colour in ((predicted, "0.7"), (measured, "C1")):
        if subnets:
            axes.scatter(
                *_points(subnets), label=f"Energy {subnets[0].energy_source}", c=colour, s=20
            )
    axes.plot(*_points(outcome.front), drawstyle="steps-post", label="Pareto front")
    axes.axvline(budget_mj, color="C3", linestyle="--", label=f"Budget, {budget_mj:.4g} mJ")
    if outcome.winner:
        axes.scatter(
            *_points([outcome.winner]), c="C2", marker="*", s=200, zorder=3, label="Winner"
        )
    name = metric.replace("map", "mAP").replace("_", "-")
    axes.set(xlabel="Net energy an inference, mJ", ylabel=f"{name} on val, with inherited weights")
    axes.grid(alpha=0.3)
    axes.legend()
    picture = BytesIO()
    figure.savefig(picture, format="png", dpi=130)
    return picture.getvalue()


def _points(subnets: list[Subnet]) -> tuple[list[float], list[float]]:
    return [subnet.net_mj for subnet in subnets], [subnet.accuracy for subnet in subnets]
