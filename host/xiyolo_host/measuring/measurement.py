"""One model, measured: the agent's stream goes to a run file until the interval is narrow."""

from datetime import UTC, datetime
from pathlib import Path

from xiyolo_agent.settings import new_plan
from xiyolo_agent.stream import FORMAT_VERSION, Record
from xiyolo_estimator.errors import XiyoloError
from xiyolo_host.analysis.stopping import meets_tolerance, should_refit
from xiyolo_host.conditions import Conditions
from xiyolo_host.devices.agent import Agent
from xiyolo_host.devices.process import checked
from xiyolo_host.devices.upload import upload_model
from xiyolo_host.measuring.output_check import check_outputs
from xiyolo_host.measuring.progress import OnActivity
from xiyolo_host.measuring.response_memory import recall_response, remember_response
from xiyolo_host.measuring.settings import Settings
from xiyolo_host.models import ModelFile
from xiyolo_host.results import Result
from xiyolo_host.runs.result import result_of_run
from xiyolo_host.runs.run import conditions_of
from xiyolo_host.runs.writing import RunWriter

_BLOCKS_AT_FIRST_ESTIMATE = 3


class Measurement:
    def __init__(self, agent: Agent, model: ModelFile, settings: Settings) -> None:
        self._agent, self._model, self._settings = agent, model, settings
        self._plan = new_plan(settings.max_seconds, settings.fps, settings.duration_s)._asdict()
        device = agent.transport.device
        self._request: Record = {
            "type": "run",
            "format": FORMAT_VERSION,
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "model": model.name,
            "device": device.name,
            "precision": model.precision,
            "untrained": model.untrained,
            "gain": device.gain,
            "tolerance_percent": settings.tolerance_percent,
            "host_shares_device": not device.remote and not device.simulated,
        }
        self.run_file: Path | None = None

    @property
    def conditions(self) -> Conditions:
        """As far as they are known before the model is loaded."""
        return conditions_of(self._agent.ready, self._request, self._plan)

    def load(self) -> Record:
        """Send, load, warm and check the model. Returns the header, which says where it runs."""
        process, model = self._agent.process, self._model
        path, _ = upload_model(self._agent.transport, model.content)
        process.send({"type": "load", "path": path})
        header = checked(process.receive())
        if header["model_sha256"] != model.sha256:
            raise XiyoloError(f"The copy of {model.name} on the device is damaged. Run again.")
        self._request["output_check"] = check_outputs(model, header.pop("outputs"))
        return header | {"model": model.name}

    def run(
        self, header: Record, folder: Path, notes: list[str], on_activity: OnActivity
    ) -> Result:
        process, model = self._agent.process, self._model
        request = self._request | {
            "notes": notes,
            "known_response": recall_response(self.conditions),
            "op_table": model.op_table.to_json(),
        }
        with RunWriter(folder, model.name, model.sha256) as writer:
            writer.append(request)
            self.run_file = writer.run.path
            writer.append(header)
            process.send({"type": "measure", "plan": self._plan})
            self._follow(writer, on_activity)
        result = result_of_run(writer.run)
        remember_response(result)
        return result

    def _follow(self, writer: RunWriter, on_activity: OnActivity) -> None:
        process, run = self._agent.process, writer.run
        blocks_at_last_fit = 0
        while not run.end:
            record = process.receive()
            writer.append(record)
            match checked(record)["type"]:
                case "cooling":
                    on_activity("cooling", None)
                case "start":
                    on_activity("measuring", None)
                case "cycle":
                    blocks, enough = len(run.blocks), False
                    may_stop = should_refit(blocks, blocks_at_last_fit)
                    if may_stop or blocks == _BLOCKS_AT_FIRST_ESTIMATE:
                        estimate = result_of_run(run, until_s=record["time_s"])
                        on_activity("measuring", estimate)
                    if may_stop:
                        blocks_at_last_fit = blocks
                        enough = meets_tolerance(estimate, self._settings.tolerance_percent)
                    process.send({"type": "stop" if enough else "go"})
