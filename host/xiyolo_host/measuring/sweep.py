"""Measuring any number of models in one session with a device."""

import random
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.devices.agent import Agent, open_agent, setup_of
from xiyolo_host.devices.device import Device, find_device
from xiyolo_host.devices.process import DeviceError
from xiyolo_host.devices.transport import Prompts, connect
from xiyolo_host.devices.upload import upload_agent
from xiyolo_host.measuring.measurement import Measurement
from xiyolo_host.measuring.progress import OnActivity, OnProgress, Progress
from xiyolo_host.measuring.reuse import earlier_result
from xiyolo_host.measuring.settings import DEFAULT_OUT, Settings
from xiyolo_host.models import DEFAULT_MODEL, ModelFile, prepare_model, resolve_models
from xiyolo_host.results import Result
from xiyolo_search.export.tflite_files import is_tflite

LEAST_NPU_SHARE = 0.5


class _FailedTrialError(XiyoloError):
    """The NPU cannot run a model of ours in FP16."""


class SweepInterrupted(KeyboardInterrupt):
    """Ctrl-C, with a result for every model: those not finished have `error` set."""

    def __init__(self, results: list[Result]) -> None:
        super().__init__()
        self.results = results


def measure(
    models: str | Path | Iterable[str | Path] = DEFAULT_MODEL,
    device: str | Device = "sim",
    settings: Settings = Settings(),  # noqa: B008 (frozen)
    *,
    out: str | Path = DEFAULT_OUT,
    again: bool = False,
    prompts: Prompts | None = None,
    on_progress: OnProgress | None = None,
) -> list[Result]:
    """A result for each model, in the order given, with its run file in `out`.

    Finished runs in `out` are reused unless `again`. A model that fails, or that a failing device
    never got to, has `error` set; only wrong arguments raise.
    """
    sweep = _Sweep(resolve_models(models), find_device(device), settings, Path(out), again)
    try:
        sweep.run(prompts, on_progress or (lambda _: None))
    except KeyboardInterrupt:
        message = "Interrupted. Run the same command again to measure what is missing."
        raise SweepInterrupted(sweep.results(message)) from None
    except DeviceError as error:
        return sweep.results(str(error))
    except OSError as error:
        return sweep.results(
            f"Cannot write {error.filename or out}: {error.strerror}. Finished results are kept; "
            "make room or choose another --out, and run the same command again."
        )
    return sweep.results()


class _Sweep:
    def __init__(
        self, names: list[str], device: Device, settings: Settings, out: Path, again: bool
    ) -> None:
        self._names, self._device, self._settings = names, device, settings
        self._out, self._again = out, again
        self._finished: dict[int, Result] = {}
        self._current: tuple[int, Measurement] | None = None
        self._dataset = None
        if settings.data:
            from xiyolo_search.datasets import load_dataset

            self._dataset = load_dataset(settings.data)
        # On the NPU this stays open until a model that we export has shown what it takes.
        self._precision = settings.precision or (None if settings.delegate == "npu" else "fp16")
        self._fallback_note: str | None = None

    def run(self, prompts: Prompts | None, on_progress: OnProgress) -> None:
        self._out.mkdir(parents=True, exist_ok=True)
        # Shuffled, so that a board that warms or a pack that sags favours no part of the list.
        order = random.sample(range(len(self._names)), len(self._names))
        delegate, paced = self._settings.delegate, bool(self._settings.fps)
        with connect(self._device, prompts) as transport, ExitStack() as cleanup:
            on_progress(Progress(self._device.name, 0, len(order), "setting up"))
            setup = setup_of(self._device, delegate, paced)
            home = upload_agent(transport).home
            agent = cleanup.enter_context(open_agent(transport, home, setup))
            for index in order:

                def on_activity(activity: str, estimate: Result | None, index: int = index) -> None:
                    done, name = len(self._finished), self._names[index]
                    on_progress(Progress(name, done, len(order), activity, estimate))

                on_activity("preparing", None)
                try:
                    self._finished[index] = self._measure(agent, index, on_activity)
                except DeviceError:
                    raise
                except XiyoloError as error:
                    self._finished[index] = self._failure(index, str(error))
                on_activity("done", self._finished[index])

    def results(self, why_unfinished: str = "") -> list[Result]:
        indices = range(len(self._names))
        return [self._finished.get(i) or self._failure(i, why_unfinished) for i in indices]

    def _measure(self, agent: Agent, index: int, on_activity: OnActivity) -> Result:
        if self._precision or is_tflite(self._names[index]):
            return self._measure_at(self._precision or "fp16", agent, index, on_activity)
        try:
            result = self._measure_at("fp16", agent, index, on_activity)
        except _FailedTrialError as refusal:
            self._precision = "int8"
            self._fallback_note = f"Measured as int8, because the NPU refused FP16. {refusal}"
            return self._measure_at("int8", agent, index, on_activity)
        self._precision = "fp16"
        return result

    def _measure_at(
        self, precision: str, agent: Agent, index: int, on_activity: OnActivity
    ) -> Result:
        name = self._names[index]
        model = prepare_model(name, precision, dataset=self._dataset, size=self._settings.size)
        measurement = Measurement(agent, model, self._settings)
        self._current = index, measurement
        on_trial = not self._precision and not is_tflite(name)
        if not self._again and (
            earlier := earlier_result(self._out, model, measurement.conditions, self._settings)
        ):
            _check_share(earlier.conditions.delegated_share, on_trial)
            return replace(earlier, device=self._device.name)
        on_activity("loading", None)
        try:
            header = measurement.load()
        except XiyoloError as error:
            # A driver may as well refuse floats by crashing, or by computing nonsense.
            if on_trial and not isinstance(error, DeviceError):
                raise _FailedTrialError(error) from error
            raise
        _check_share(header["delegated_share"], on_trial)
        return measurement.run(header, self._out, list(self._notes(model)), on_activity)

    def _notes(self, model: ModelFile) -> Iterator[str]:
        if self._fallback_note and not is_tflite(model.name):
            yield self._fallback_note
        if self._settings.precision not in (None, model.precision):
            yield f"--precision does not apply to a .tflite file: it is {model.precision}."
        if self._settings.size and is_tflite(model.name):
            yield "--size does not apply to a .tflite file, which has its input size built in."

    def _failure(self, index: int, message: str) -> Result:
        run_file = (
            self._current[1].run_file if self._current and self._current[0] == index else None
        )
        return Result(
            self._names[index],
            device=self._device.name,
            simulated=self._device.simulated,
            run_file=str(run_file) if run_file else None,
            error=message,
        )


def _check_share(delegated_share: float | None, on_trial: bool) -> None:
    """An integer engine may still take a few reshapes of an FP16 model, which is a refusal."""
    if on_trial and (delegated_share or 0) < LEAST_NPU_SHARE:
        raise _FailedTrialError("It left most of the model on the CPU.")
