"""Stands in for benchmark_model, as `benchmark_model.py BUILD FLAG...`.

BUILD is `mai` (2.17, no NNAPI), `old` (2.8, no prefixes) or `2020` (other wording). The files in
$XIYOLO_SYSTEM_ROOT/stand-in/ say how it misbehaves. It sleeps in place of inferring.
"""

import os
import sys
import time

WORK_MS = 5
WORK_STEPS = 4
FOLDER = os.environ["XIYOLO_SYSTEM_ROOT"] + "/stand-in/"
BUILD, *WORDS = sys.argv[1:]
KNOWN = (
    "graph num_threads num_runs min_secs max_secs warmup_runs warmup_min_secs use_gpu "
    "gpu_precision_loss_allowed max_delegated_partitions external_delegate_path "
    "external_delegate_options"
    + " use_xnnpack gpu_inference_for_sustained_speed" * (BUILD != "2020")
    + " use_nnapi nnapi_accelerator_name nnapi_execution_preference" * (BUILD != "mai")
).split()
DEVICES = "libunifiedhal-driver.so0,libunifiedhal-driver.so2,nnapi-reference"
REFUSALS = """Following operations are not supported by GPU delegate:
GATHER: Operation is not supported.
SOFTMAX: Softmax.beta != 1 is not supported.
"""


def setting(name):
    if not os.path.exists(FOLDER + name):
        return ""
    with open(FOLDER + name) as file:
        return file.read()


def say(line, level="INFO"):
    prefix = f"{level}: " if BUILD == "mai" else ""
    print(prefix + line, file=sys.stderr if level == "ERROR" else sys.stdout, flush=True)


def runtime_error(line):
    print(f"ERROR: {line}", file=sys.stderr, flush=True)


def fail(line):
    say(line, "ERROR")
    say("Benchmarking failed.", "ERROR")
    sys.exit(1)


def apply_delegate(name, behaviour):
    if behaviour == "absent":
        say(f"{name} acceleration is unsupported on this platform.", "WARN")
    elif behaviour == "fails":
        runtime_error("The driver could not compile the graph.")
        fail(f"Failed to apply {name} delegate.")
    elif BUILD == "2020":
        say(f"Applied {name} delegate.")
    elif behaviour == "takes-nothing":
        if name == "GPU":
            counts = (
                "No operations will run on the GPU, and all 297 operations will run on the CPU."
            )
            runtime_error(REFUSALS + counts)
        say(
            f"Though {name} delegate is explicitly applied, "
            "the model graph will not be executed by the delegate."
        )
    else:
        extent = "completely executed by the delegate."
        if behaviour == "no-softmax":
            extent = "partially executed by the delegate w/ 3 delegate kernels."
            if name == "GPU":
                runtime_error(
                    f"{REFUSALS}97 operations will run on the GPU, "
                    "and the remaining 200 operations will run on the CPU."
                )
        say(f"Explicitly applied {name} delegate, and the model graph will be {extent}")


def nnapi_behaviour(flags):
    say(f"NNAPI accelerators available: [{DEVICES}]")
    device = flags["nnapi_accelerator_name"]
    if device not in DEVICES.split(","):
        runtime_error(
            f"Could not find the specified NNAPI accelerator: {device}. "
            f"Must be one of: {{{DEVICES}}}."
        )
        fail("Failed to apply NNAPI delegate.")
    return setting("npu")


def loop(runs, least_s, most_s):
    say(
        f"Running benchmark for at least {runs} iterations and at least {least_s:g} seconds "
        f"but terminate if exceeding {most_s:g} seconds."
    )
    start_s, times_us = time.monotonic(), []
    while len(times_us) < runs or time.monotonic() < start_s + least_s:
        before_s = time.monotonic()
        if before_s > start_s + most_s:
            break
        if setting("inference") == "crashes":
            os.abort()
        if setting("inference") == "fails":
            runtime_error("Node number 3 (TfLiteGpuDelegateV2) failed to invoke.")
        with open(FOLDER + "work", "ab", buffering=0) as work:
            for _ in range(WORK_STEPS):
                time.sleep(WORK_MS / 1000)
                work.write(b"." * WORK_MS)
        times_us.append(round(1e6 * (time.monotonic() - before_s)))
    say(
        f"count={len(times_us)} first={times_us[0]} curr={times_us[-1]} min={min(times_us)} "
        f"max={max(times_us)} avg={sum(times_us) / len(times_us):g} std=301\n"
    )
    if setting("inference") == "fails":
        say("Benchmarking failed.", "ERROR")
        sys.exit(1)


def main():
    if "--help" in WORDS:
        usage = "".join(f"\t--{name}=\tstring\toptional\tA flag.\n" for name in KNOWN)
        sys.exit(f"usage: benchmark_model <flags>\nFlags:\n{usage}")
    with open(FOLDER + "started", "w") as file:
        file.write(" ".join(WORDS))
    say("STARTING!")
    flags = dict(word[2:].split("=", 1) for word in WORDS)
    unconsumed = [name for name in flags if name not in KNOWN or name == setting("ignored-flag")]
    if unconsumed:
        say(f"Unconsumed cmdline flags: --{unconsumed[0]}={flags.pop(unconsumed[0])}", "WARN")
    say(f"Loaded model {flags['graph']}")
    if setting("inference") == "too-new":
        runtime_error("Didn't find op for builtin opcode 'RESIZE_NEAREST_NEIGHBOR' version '3'.")
        fail("Failed to initialize the interpreter")
    if flags.get("use_gpu") == "true":
        print("INFO: Created TensorFlow Lite delegate for GPU.", file=sys.stderr, flush=True)
        apply_delegate("GPU", setting("gpu"))
    elif flags.get("use_nnapi") == "true":
        apply_delegate("NNAPI", nnapi_behaviour(flags))
    elif flags.get("external_delegate_path"):
        apply_delegate("EXTERNAL", setting("external"))
    say("Initialized session in 6204.3ms.")
    most_s = float(flags.get("max_secs", 150))
    loop(int(flags.get("warmup_runs", 1)), float(flags.get("warmup_min_secs", 0.5)), most_s)
    loop(int(flags.get("num_runs", 50)), float(flags.get("min_secs", 1)), most_s)


main()
