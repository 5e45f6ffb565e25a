"""A run's two checkpoints: the model to use, and the state to resume from."""

import json
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_search.networks.checkpoint import (
    MODEL_FILE,
    STATE_FILE,
    Checkpoint,
    read_checkpoint,
    write_checkpoint,
)
from xiyolo_search.networks.weights import Weights
from xiyolo_search.training.job import Job, stored_recipe
from xiyolo_search.training.record import Record


class RunFolder:
    def __init__(self, path: Path, job: Job) -> None:
        self.path, self._job = path, job
        self._model, self._state = path / MODEL_FILE, path / STATE_FILE

    def earlier_work(self) -> tuple[Record, Weights | None] | None:
        """This job's record and, unless it has finished, its state. Another job's is refused."""
        self.path.mkdir(parents=True, exist_ok=True)
        if self._state.exists():
            return self._read(self._state)
        if self._model.exists():
            record, _ = self._read(self._model)
            if not record.finished:
                raise XiyoloError(
                    f"{self.path} holds an unfinished run that has lost its {STATE_FILE}. "
                    f"Choose another --out; --init {self.path} starts from its weights."
                )
            return record, None
        return None

    def save_state(self, state: Weights, record: Record) -> None:
        self._write(self._state, state, record)

    def save_model(self, weights: Weights, record: Record) -> None:
        self._write(self._model, weights, record)

    def finish(self, record: Record) -> None:
        """Put the whole record beside the kept weights, and drop the state."""
        self.save_model(read_checkpoint(self._model).weights, record)
        self._state.unlink(missing_ok=True)

    def _write(self, path: Path, weights: Weights, record: Record) -> None:
        # Jobs started together on one folder all found it empty. Only one of them may go on.
        if held := next(filter(Path.exists, (self._state, self._model)), None):
            self._read(held)
        job = self._job
        details = {"recipe": job.recipe, "record": record.to_json(), **job.details}
        details["data"] = str(job.dataset.source)
        names = job.dataset.class_names
        write_checkpoint(path, Checkpoint(job.architecture, names, weights, job.supernet, details))

    def _read(self, path: Path) -> tuple[Record, Weights]:
        checkpoint = read_checkpoint(path)
        recipe = json.loads(json.dumps(self._job.recipe))
        # An entry that a later release adds to recipes must not lock earlier runs.
        has_recipe = "recipe" in checkpoint.details
        earlier = recipe | (stored_recipe(checkpoint) if has_recipe else dict.fromkeys(recipe))
        changed = [
            f"{name} (was {was})" if name == "size" or type(was) in (int, float) else name
            for name, was in earlier.items()
            if was != recipe.get(name)
        ]
        if changed:
            raise XiyoloError(
                f"{self.path} holds another run, which differs in: {', '.join(changed)}. "
                "Repeat its command to resume it, or choose another --out. If this is its "
                "command, XiYOLO was upgraded since: the changelog has the step to take."
            )
        return Record.from_json(checkpoint.details["record"]), checkpoint.weights
