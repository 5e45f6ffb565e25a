"""The training loop: learn, validate now and then, and keep the run ready to resume."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import torch

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.evaluation import Evaluator
from xiyolo_search.networks.architecture import build_graph
from xiyolo_search.networks.loading import Network
from xiyolo_search.networks.weights import Weights, slice_weights
from xiyolo_search.training.batches import Batch, Batches, Scenes
from xiyolo_search.training.inference import TorchDetector
from xiyolo_search.training.initial_weights import fresh_weights
from xiyolo_search.training.job import Job
from xiyolo_search.training.learner import Learner
from xiyolo_search.training.loss import LOSS_GAINS
from xiyolo_search.training.pictures import draw_curves, draw_predictions
from xiyolo_search.training.processes import Processes, joined_processes
from xiyolo_search.training.record import Epoch, Record
from xiyolo_search.training.run_folder import RunFolder
from xiyolo_search.training.settings import Schedule
from xiyolo_search.training.statistics import norm_batches, with_fresh_statistics

SAVE_EVERY_S = 60
NORM_IMAGES = 128

OnStep = Callable[[Record], None]


def run_job(job: Job, out: str | Path, on_step: OnStep | None = None) -> Record:
    """Train in the folder `out`, or resume there. A finished run is returned as it is."""
    deadline_s = time.monotonic() + 60 * (job.settings.max_minutes or math.inf)
    folder = RunFolder(Path(out), job)
    with joined_processes() as processes:
        earlier = processes.leaders(folder.earlier_work() if processes.leads else None)
        record, state = earlier or (None, None)
        if record and state is None:
            return record
        trainer = _Trainer(job, folder, processes, record, state)
        try:
            trainer.train(deadline_s, on_step)
        except torch.OutOfMemoryError as error:
            raise XiyoloError(
                f"The GPU has too little memory for a batch of {trainer.record.batch} at "
                f"{job.architecture.size} px. Lower --batch or --size."
            ) from error
        return trainer.record


class _Trainer:
    def __init__(
        self,
        job: Job,
        folder: RunFolder,
        processes: Processes,
        record: Record | None,
        state: Weights | None,
    ) -> None:
        self._job, self._folder, self._processes = job, folder, processes
        samples = job.dataset.split("train")
        # A run keeps its batch when it resumes on another number of processes.
        batch = record.batch if record else job.settings.batch
        schedule = Schedule.of(job.settings.epochs, batch, len(samples), processes.total)
        self._schedule = schedule
        self.record = record or Record(schedule.steps, schedule.steps_an_epoch, schedule.batch)
        self._evaluator = Evaluator(job.dataset.split("val"), job.dataset.class_names)
        self._scenes = Scenes(samples, job.architecture.size)
        self._learner = Learner(
            job.convs,
            job.inherited or fresh_weights(job.convs, job.settings.seed),
            distributed=processes.total > 1,
            supernet=job.supernet,
        )
        if state:
            self._learner.restore(state)
        self._saved_s = -math.inf

    def train(self, deadline_s: float, on_step: OnStep | None) -> None:
        job, record, processes = self._job, self.record, self._processes
        batches = Batches(self._scenes, self._schedule, job.size_at, job.settings.seed, processes)
        started_s = time.monotonic()
        for batch in batches.from_step(record.steps_done, self._learner.device):
            self._learn(batch)
            record.epochs[-1].training_s += time.monotonic() - started_s
            out_of_time = processes.leaders(time.monotonic() > deadline_s)
            if processes.leads:
                self._keep_work(out_of_time)
                if on_step:
                    on_step(record)
            if out_of_time:
                break
            started_s = time.monotonic()

    def _learn(self, batch: Batch) -> None:
        schedule, step = self._schedule, self.record.steps_done
        losses = self._learner.step(
            build_graph(self._job.architecture_at(step)),
            batch,
            self._job.settings.learning_rate * schedule.rate_factor(step),
            schedule.average_weight(step),
        ).tolist()
        if not all(map(math.isfinite, losses)):
            raise XiyoloError(
                f"Training diverged at step {step}: the loss is not finite. "
                "Start again in another --out with a lower --learning-rate."
            )
        position = step % schedule.steps_an_epoch
        if position == 0:
            self.record.epochs.append(Epoch(len(self.record.epochs) + 1))
        means = self.record.epochs[-1].losses
        for name, loss in zip(LOSS_GAINS, losses, strict=True):
            means[name] = (means.get(name, 0) * position + loss) / (position + 1)
        self.record.steps_done += 1

    def _keep_work(self, out_of_time: bool) -> None:
        record = self.record
        epoch, position = divmod(record.steps_done, self._schedule.steps_an_epoch)
        validates = position == 0 and self._schedule.validates_after(epoch)
        if validates:
            self._validate(record.epochs[-1])
        if record.finished:
            self._folder.finish(record)
        elif validates or out_of_time or time.monotonic() - self._saved_s > SAVE_EVERY_S:
            self._folder.save_state(self._learner.state(), record)
            self._saved_s = time.monotonic()

    def _validate(self, epoch: Epoch) -> None:
        job, graph = self._job, build_graph(self._job.architecture)
        store = self._learner.averaged_weights()
        batches = norm_batches(self._scenes, graph.size, NORM_IMAGES)
        weights = with_fresh_statistics(graph, slice_weights(store, job.convs, graph), batches)
        network = Network(job.architecture, job.dataset.class_names, weights)
        detector = TorchDetector(network, fast=True)
        scores = self._evaluator.evaluate(detector)
        epoch.map50, epoch.map50_95 = scores.map50, scores.map50_95
        kept = self.record.kept
        # A supernet's largest subnet says little about the rest, so its latest weights are kept.
        if job.supernet or kept is None or scores.map50_95 >= (kept.map50_95 or 0):
            self.record.kept_epoch = epoch.epoch
            self._folder.save_model(store if job.supernet else weights, self.record)
            draw_predictions(self._folder.path, detector, job.dataset.split("val"))
        draw_curves(self._folder.path, self.record)
