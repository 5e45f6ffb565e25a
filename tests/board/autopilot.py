"""The stand-in board's PX4: its MAVLink pipe, its daemon's socket and its Power Module."""

import os
import random
import select
import socket
import threading
import time

from xiyolo_agent.sensors.px4 import SOCKET
from xiyolo_agent.sensors.voxl_pipe import PIPE_FOLDER
from xiyolo_host.simulation.pipe_server import PipeServer, heartbeat, pipe_record, sys_status
from xiyolo_host.simulation.power_module import POLL_S, VOLTAGE_V, PowerModule
from xiyolo_host.simulation.scenario import IDLE_W, Scenario

LOAD_W = 4.0
INFERENCE_MJ = LOAD_W * 20  # the stand-in delegates log 20 ms of work for each
_ATTITUDE = pipe_record(30, b"\x01" * 28)
BATTERY_STATUS = """
TOPIC: battery_status
 battery_status
    timestamp: {timestamp} ({age_s:.6f} seconds ago)
    voltage_v: {voltage_v:.5f}
    voltage_filtered_v: 99.00000
    current_a: {current_a:.5f}
    current_filtered_a: 99.00000
    current_average_a: 0.00000
    time_remaining_s: nan
    voltage_cell_v: [0.00000, 0.00000, 0.00000]
    connected: True

"""


class Autopilot:
    """Its attributes may be changed while it runs."""

    def __init__(self, root):
        self.armed = False
        self.beating = True
        self.voltage_v = VOLTAGE_V
        self.charge_percent = 80
        self.current_10ma = None  # in place of the Power Module's
        self.listener_reply = None  # in place of the reading
        self.commands = []  # all that reached the socket
        self._work = root / "stand-in/work"
        folder = root / PIPE_FOLDER[1:]
        self._pipe = PipeServer(folder, "voxl-mavlink-server")
        os.mkfifo(folder / "control")
        self._control = os.open(folder / "control", os.O_RDWR | os.O_NONBLOCK)
        self._daemon = socket.create_server(str(root / SOCKET[1:]), family=socket.AF_UNIX)
        self._running = True
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self):
        if self._running:
            self._running = False
            self._thread.join()
            self._pipe.close()
            self._daemon.close()
            self._was_controlled = bool(select.select([self._control], [], [], 0)[0])
            os.close(self._control)

    def check_left_alone(self):
        self.stop()
        assert not self._was_controlled
        assert set(self.commands) <= {b"listener battery_status\0"}

    def _run(self):
        module = PowerModule(Scenario("quiet", LOAD_W), random.Random(0))
        due_s, worked_ms, polls = time.monotonic(), 0, 0
        while self._running:
            worked_before_ms, worked_ms = worked_ms, self._work.stat().st_size
            busy_share = (worked_ms - worked_before_ms) / (1000 * POLL_S)
            current_10ma, polls = module.poll(busy_share), polls + 1
            if self.current_10ma is not None:
                current_10ma = self.current_10ma
            status = sys_status(round(1000 * self.voltage_v), current_10ma, self.charge_percent)
            beat = heartbeat(self.armed) * self.beating
            self._pipe.publish(_ATTITUDE + beat + status * (polls % 2))
            polled_s, due_s = time.monotonic(), due_s + POLL_S
            while select.select([self._daemon], [], [], max(0, due_s - time.monotonic()))[0]:
                self._answer(polled_s, IDLE_W + LOAD_W * busy_share + 0.05 * (polls % 2))

    def _answer(self, polled_s, power_w):
        reply = self.listener_reply or BATTERY_STATUS.format(
            timestamp=round(1e6 * (polled_s % 1000)),  # the DSP's clock is not Linux's
            age_s=time.monotonic() - polled_s,
            voltage_v=self.voltage_v,
            current_a=power_w / VOLTAGE_V,
        )
        with self._daemon.accept()[0] as client:
            self.commands.append(client.recv(4096))
            try:
                client.sendall(reply.encode() + b"\0\0")
            except BrokenPipeError:
                return
