"""What the oracle tests share: running a Lua script through the built command, and spelling values for it."""

import os
import subprocess
from pathlib import Path

DOVETAIL = os.environ.get("DOVETAIL", str(Path(__file__).resolve().parents[2] / "zig-out/bin/dovetail"))


def lua(value: object) -> str:
    """A Lua literal for None, a bool, an int, a str, or a list or dict of those."""
    if value is None:
        return "nil"
    if isinstance(value, (bool, int)):
        return str(value).lower()
    if isinstance(value, str):
        return '"' + "".join(c if c.isprintable() and c not in '"\\' else f"\\u{{{ord(c):x}}}" for c in value) + '"'
    if isinstance(value, dict):
        return "{" + ", ".join(f"[{lua(key)}] = {lua(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "{" + ", ".join(map(lua, value)) + "}"
    raise TypeError(f"no Lua literal for {value!r}")


def run_script(source: str, folder: Path, *arguments: str) -> str:
    """Runs the script in that folder, and returns what it printed. A failure of the command fails the test."""
    (folder / "script.lua").write_text(source, encoding="utf-8")
    done = subprocess.run([DOVETAIL, *arguments, "script.lua"], cwd=folder, capture_output=True, check=False)
    if done.returncode != 0:
        raise AssertionError(f"dovetail ended with status {done.returncode}: {done.stderr.decode(errors='replace')}")
    return done.stdout.decode()
