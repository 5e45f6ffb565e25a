"""The versions of the board's Debian packages."""

import re
from typing import Optional

from xiyolo_agent.system import read_text, system_path


def package_version(name: str) -> Optional[str]:
    for entry in (read_text(system_path("/var/lib/dpkg/status")) or "").split("\n\n"):
        if entry.startswith(f"Package: {name}\n") and " ok installed" in entry:
            version = re.search(r"^Version: (.+)", entry, re.MULTILINE)
            return version.group(1) if version else None
    return None
