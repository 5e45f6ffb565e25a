"""The whole job: from a data set, a device and a budget to a measured, trained .tflite file."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from xiyolo_estimator.errors import XiyoloError
from xiyolo_estimator.estimator import Estimator
from xiyolo_host.estimation.calibration import calibrate
from xiyolo_host.optimizing.finishing import Finished, measure_exported, train_and_export
from xiyolo_host.optimizing.keeping import write_keeping_earlier
from xiyolo_host.optimizing.mission import CANDIDATES, Mission, run_name
from xiyolo_host.optimizing.plan import Plan, make_plan
from xiyolo_host.optimizing.reference import Say
from xiyolo_host.optimizing.searching import Search, search
from xiyolo_host.reports.report import write_report
from xiyolo_search.networks.loading import load_network
from xiyolo_search.search.genome_costs import GenomeCosts
from xiyolo_search.search.journal import fingerprint
from xiyolo_search.training.record import Record

SUMMARY_FILE, REPORT_FILE = "optimize.json", "report.html"


@dataclass(frozen=True)
class Optimized:
    plan: Plan
    search: Search
    winner: Finished
    baselines: list[Finished]
    report_file: Path

    @property
    def within_budget(self) -> bool:
        net_mj = self.winner.result.net_mj
        return net_mj is not None and net_mj <= self.plan.budget_mj

    @property
    def within_latency(self) -> bool:
        limit_ms, latency_ms = self.search.limits.latency_ms, self.winner.result.latency_ms
        return limit_ms is None or (latency_ms is not None and latency_ms <= limit_ms)

    def to_json(self) -> dict[str, Any]:
        return {
            "budget_mj": self.plan.budget_mj,
            "within_budget": self.within_budget,
            "within_latency": self.within_latency,
            "winner": self.winner.to_json(),
            "baselines": [baseline.to_json() for baseline in self.baselines],
            "report_file": str(self.report_file),
            "plan": self.plan.to_json(),
            "search": self.search.to_json(),
        }


def optimize(mission: Mission, plan: Plan | None = None) -> Optimized:
    """Run the steps that `mission.out` lacks. Raises `Paused` at one that its turn cannot do."""
    request, out = mission.request, mission.out
    plan = plan or make_plan(mission)
    estimator = _calibrate(mission, plan)
    GenomeCosts(plan.space, estimator, request.search.limits(plan.budget_mj)).require_feasible(0)

    def supernet_trainer(*arguments: Any, **keywords: Any) -> Record:
        from xiyolo_search.training.supernet import train_supernet

        mission.say("Training the supernet.")
        return train_supernet(plan.space, *arguments, **keywords)

    supernet = mission.supernet
    mission.train(supernet, plan.space.largest(), request.supernet_epochs, supernet_trainer)
    mission.say("Searching.")
    found = search(
        supernet,
        estimator,
        plan.budget_mj,
        out / "search",
        request.search,
        data=request.data,
        bench=mission.shared_bench,
        turn=mission.turn,
        say=mission.say,
    )
    genome = found.winner.genome
    exported = [
        train_and_export(mission, plan, f"xiyolo-{fingerprint(genome)[:6]}", genome, supernet)
    ]
    for model in request.baselines:
        baseline = load_network(model, size=plan.space.base.size, dataset=mission.dataset)
        architecture = replace(baseline.architecture, classes=genome.classes)
        exported.append(train_and_export(mission, plan, run_name(model), architecture))
    winner, *baselines = (measure_exported(mission, each) for each in exported)
    _report([winner, *baselines], out / REPORT_FILE, mission.say)
    optimized = Optimized(plan, found, winner, baselines, out / REPORT_FILE)
    write_keeping_earlier(
        out / SUMMARY_FILE, json.dumps(optimized.to_json(), indent=2), mission.say
    )
    return optimized


def _calibrate(mission: Mission, plan: Plan) -> Estimator:
    bench, folder = mission.shared_bench, mission.out / "calibration"
    key = fingerprint(bench.identity, plan.space.base, plan.space.kind, mission.request.samples)
    # The file in `folder` is that of the latest calibration, which may have had other flags.
    kept = mission.journal.folder / f"estimator-{key}.json"
    if not kept.exists():
        mission.turn.start("drone")
        mission.say("Calibrating.")
        rng = np.random.default_rng(0)
        with bench.progress() as on_progress:
            calibration = calibrate(
                bench.device,
                bench.settings,
                folder,
                samples=mission.request.samples,
                candidates=[plan.space.sample(rng) for _ in range(CANDIDATES)],
                prompts=bench.prompts,
                on_progress=on_progress,
            )
        if errors := [result.error for result in calibration.results if result.error]:
            raise XiyoloError(f"Calibration is unfinished; repeat the command. {errors[0]}")
        for warning in calibration.warnings:
            mission.say(f"Warning: {warning}")
        calibration.estimator.save(kept)
    return Estimator.load(kept)


def _report(models: list[Finished], file: Path, say: Say) -> None:
    report = write_report(
        [replace(each.result, model=each.exported.name) for each in models],
        file,
        accuracy={each.exported.name: each.exported.map50 for each in models},
        accuracy_name=f"mAP50 on {models[0].exported.split}",
    )
    for warning in report.warnings:
        say(f"Warning: {warning}")
