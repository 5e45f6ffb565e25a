"""The real g++, set up for Debian sid's TFLite, and run once for each distinct command.

As `compiler.py LIBTFLITE_FOLDER ARGUMENT...`.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

toolchain, arguments = Path(sys.argv[1]), sys.argv[2:]
libraries = toolchain / "usr/lib/x86_64-linux-gnu"
output = arguments.pop(arguments.index("-o") + 1)
arguments.remove("-o")

# Tests differ in their folders, so a file counts by its name and content, and a folder by whether
# it has anything in it.
digest = hashlib.sha256()
for argument in arguments:
    path = Path(argument.removeprefix("-I"))
    if path.is_dir():
        digest.update(repr(sorted(os.listdir(path))).encode())
    else:
        digest.update(path.name.encode() + (path.read_bytes() if path.is_file() else b""))
built = toolchain / "built" / digest.hexdigest()
built.parent.mkdir(exist_ok=True)

if not {"-c", "-shared"} & set(arguments):
    arguments += [
        libraries / "libtensorflow-lite.so",
        f"-Wl,--disable-new-dtags,-rpath,{libraries}",
    ]
    arguments += [f"-Wl,--dynamic-linker={libraries}/ld-linux-x86-64.so.2"]
with open(built.with_suffix(".lock"), "w") as lock:
    fcntl.flock(lock, fcntl.LOCK_EX)
    if not built.exists():
        partial = built.with_suffix(".partial")
        command = ["g++", *arguments, "-o", partial]
        if subprocess.run(command, env={"PATH": "/usr/local/bin:/usr/bin:/bin"}).returncode:
            sys.exit(1)
        partial.replace(built)
shutil.copy(built, output)
