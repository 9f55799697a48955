"""Where the tests find the C package."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PREFIX = Path(os.environ.get("DOVETAIL_PREFIX", ROOT / "zig-out"))
