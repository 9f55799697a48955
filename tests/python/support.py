"""What the tests of the Python package share."""

import contextlib
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import dovetail as dt

ROOT = Path(__file__).resolve().parents[2]


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def file(self, name, text):
        path = self.folder / name
        path.write_text(text, "utf-8")
        return path

    @contextlib.contextmanager
    def fails(self, code, *parts):
        with self.assertRaises(dt.Error) as caught:
            yield caught
        self.assertEqual(caught.exception.code, code, caught.exception)
        for part in parts:
            self.assertIn(part, str(caught.exception))

    def run_python(self, code, python=sys.executable, **options):
        result = subprocess.run([python, "-c", code], cwd=self.folder, capture_output=True, text=True, **options)
        self.assertEqual(result.returncode, 0, code + result.stderr)
        return result.stdout


def column(dataset, name="id", **options):
    return [row[name] for row in dataset.collect(**options)]


def examples_of(page):
    """Each Python example of a page of docs/, with the text block straight after it, which is what it prints."""
    parts = (ROOT / "docs" / page).read_text("utf-8").split("```")
    for at in range(1, len(parts), 2):
        language, code = parts[at].split("\n", 1)
        if language == "python" and not code.startswith("# not run"):
            has_output = at + 2 < len(parts) and not parts[at + 1].strip() and parts[at + 2].startswith("text\n")
            yield code, parts[at + 2].removeprefix("text\n") if has_output else ""
