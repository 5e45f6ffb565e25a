"""A VOXL 2 as its makers and owners describe it: a folder of system files, and a PATH."""

import shlex
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager

from tests.board.autopilot import Autopilot
from tests.board.toolchain import compile_program, libtflite, python_program
from tests.toolchains import python36
from xiyolo_host.devices.agent import open_agent, setup_of
from xiyolo_host.devices.device import Device
from xiyolo_host.devices.transport import connect
from xiyolo_host.devices.upload import upload_agent

SDKS = {"1.5": ("1.5.0", "2.8.0"), "1.6": ("1.6.4", "2.17.2")}
TOP_KHZ = {"cpu0": 1804800, "cpu4": 2419200, "cpu7": 2841600}
PITMODE_KHZ = 1056000
_SET_CPU_MODE = """
echo "$1" >> "$XIYOLO_SYSTEM_ROOT/stand-in/cpu-modes"
[ -e "$XIYOLO_SYSTEM_ROOT/stand-in/pitmode-wins" ] && exit
for cluster in "$XIYOLO_SYSTEM_ROOT"/sys/devices/system/cpu/cpu*/cpufreq; do
    read -r top < "$cluster/cpuinfo_max_freq"
    echo "$top" > "$cluster/scaling_max_freq"
    echo "$top" > "$cluster/scaling_cur_freq"
    if [ "$1" = perf ]; then echo performance; else echo schedutil; fi > "$cluster/scaling_governor"
done
"""


class StandInBoard:
    """It starts disarmed, cool and in pitmode."""

    def __init__(self, root, sdk):
        self.root = root
        self.environment = {"XIYOLO_SYSTEM_ROOT": str(root), "PATH": str(root / "bin")}
        suite, self.tflite_version = SDKS[sdk]
        packages = {"voxl-suite": suite, "qrb5165-tflite": self.tflite_version}
        self.write(
            "var/lib/dpkg/status",
            "".join(
                f"Package: {name}\nStatus: install ok installed\nVersion: {version}\n\n"
                for name, version in packages.items()
            ),
        )
        self.write("etc/modalai/voxl-px4.conf", "#POWER_MANAGER=NONE\nPOWER_MANAGER=VOXLPM\n")
        self.write("etc/modalai/voxl-cpu-monitor.conf", '/* */\n{"normal_governor": "auto"}')
        self.write("sys/devices/soc0/serial_number", "3735928559")
        self.behave(version=self.tflite_version, work="")
        self._lay_out_sysfs()
        self._install_programs(sdk)
        (root / "tmp").mkdir()
        self.autopilot = Autopilot(root)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        # Replaced whole, as the agent may be reading it.
        path.with_name("partial").write_text(str(text))
        path.with_name("partial").replace(path)
        return path

    def read(self, name):
        return (self.root / name).read_text().strip()

    def behave(self, **behaviours):
        """For the programs in programs/, such as gpu="takes-nothing"."""
        for name, behaviour in behaviours.items():
            self.write(f"stand-in/{name.replace('_', '-')}", behaviour)

    def heat_to(self, temperature_c):
        self.write("sys/class/thermal/thermal_zone7/temp", round(1000 * temperature_c))

    @property
    def work_ms(self):
        """How long the stand-in delegates have worked in all."""
        return (self.root / "stand-in/work").stat().st_size

    @contextmanager
    def program(self, name, cores):
        """Another program, as /proc shows it, that keeps so many cores busy."""
        folder, done = f"proc/{len(list(self.root.glob('proc/*'))) + 1}", threading.Event()
        self.write(f"{folder}/comm", name[:15])

        def tick():
            ticks = round(100 * cores * time.monotonic())
            self.write(f"{folder}/stat", f"1 ({name[:15]}) S{' 0' * 10} {ticks} 0")

        def run():
            while not done.wait(0.05):
                tick()

        tick()
        thread = threading.Thread(target=run)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def cpu_settings(self):
        paths = sorted(self.root.glob("sys/devices/system/cpu/*/cpufreq/scaling_[gm]*"))
        return [path.read_text().strip() for path in paths]

    def install(self, name, script):
        self.write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)

    def remove(self, program):
        (self.root / "bin" / program).unlink()

    def install_benchmark_model(self, name, build):
        self.install(name, f'exec {shlex.join(python_program("benchmark_model", build))} "$@"')

    def install_tflite(self):
        """Headers, a static archive and g++, which the native runner needs."""
        includes = self.root / "usr/include"
        (includes / "flatbuffers/include").mkdir(parents=True)
        (includes / "tensorflow").symlink_to(libtflite() / "usr/include/tensorflow")
        flatbuffers = libtflite() / "usr/include/flatbuffers"
        (includes / "flatbuffers/include/flatbuffers").symlink_to(flatbuffers)
        xnnpack = self.write("usr/lib64/libXNNPACK.a", "!<arch>\n")
        delegates = compile_program("accelerators.cc", self.root / "delegates.o", "-c")
        archive = xnnpack.with_name("libtensorflow-lite.a")
        subprocess.run(["/usr/bin/ar", "rcsD", archive, delegates], check=True)
        self.install("g++", f'exec {shlex.join(python_program("compiler", libtflite()))} "$@"')

    @contextmanager
    def session(self, delegate="cpu", **settings):
        """The agent under Python 3.6, as `measure` opens it."""
        device = Device("stand-in", "local", python="python3", **settings)
        with connect(device) as transport:
            home = upload_agent(transport).home
            with open_agent(transport, home, setup_of(device, delegate)) as agent:
                yield agent

    def _lay_out_sysfs(self):
        # The first zone holds no temperature, and would read as 120 C.
        for number, (kind, value) in {0: ("soc", 120000), 7: ("cpu-1-0-usr", 45000)}.items():
            self.write(f"sys/class/thermal/thermal_zone{number}/type", kind)
            self.write(f"sys/class/thermal/thermal_zone{number}/temp", value)
        self.write("sys/class/kgsl/kgsl-3d0/gpuclk", 587000000)
        for core, top_khz in TOP_KHZ.items():
            for name, value in {
                "cpuinfo_max_freq": top_khz,
                "scaling_min_freq": 300000,
                "scaling_max_freq": PITMODE_KHZ,
                "scaling_cur_freq": PITMODE_KHZ,
                "scaling_governor": "conservative",
            }.items():
                self.write(f"sys/devices/system/cpu/{core}/cpufreq/{name}", f"{value}\n")

    def _install_programs(self, sdk):
        self.install("python3", f'exec {shlex.quote(str(python36()))} "$@"')
        self.install("voxl-set-cpu-mode", _SET_CPU_MODE)
        for name in ("sh", "env", "ssh-keygen"):
            if program := shutil.which(name):
                (self.root / "bin" / name).symlink_to(program)
        if sdk == "1.6":
            self.install_benchmark_model("benchmark_model_mai", "mai")
