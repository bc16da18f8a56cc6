"""Misused policies give one readable compile error. Uses the build's own command for cases.cpp."""
import json
import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().with_name("cases.cpp")


def errors(*flags, source=SOURCE):
    database = json.loads(Path(os.environ["ERGODYN_BUILD"], "compile_commands.json").read_text())
    entry = next(e for e in database if Path(e["file"]).resolve() == SOURCE)
    words = shlex.split(entry["command"])
    done = subprocess.run([*words[:words.index("-o")], *flags, source], cwd=entry["directory"],
                          capture_output=True, text=True)
    return [line for line in done.stderr.splitlines() if "error:" in line]


class Misuse(unittest.TestCase):
    def test_sound_use_compiles(self):
        self.assertEqual(errors("-fsyntax-only"), [])

    def test_each_misuse_is_one_error(self):
        cases = re.findall(r"CASE == (\d+) +// (.*)", SOURCE.read_text())
        self.assertGreater(len(cases), 0)
        headers = re.findall(r"#include .*\n", SOURCE.read_text())
        no_limit = ["-ferror-limit=0"] if "clang" in os.environ.get("CXX", "") else []
        with tempfile.TemporaryDirectory() as folder:
            # One compilation, since the cases share most of their instantiations.
            together = Path(folder, "together.cpp")
            together.write_text("".join(headers) + "".join(
                f'#define CASE {case}\nnamespace case_{case} {{\n#include "{SOURCE}"\n}}\n'
                "#undef CASE\n" for case, _ in cases))
            found = errors("-fsyntax-only", *no_limit, source=together)
        for _, words in sorted(cases, key=lambda case: -len(case[1])):
            with self.subTest(words):
                found.remove(next(error for error in found if words in error))
        self.assertEqual(found, [])

    def test_fast_math_is_diagnosed(self):
        self.assertIn("-ffast-math", errors("-E", "-o", os.devnull, "-ffast-math")[0])


if __name__ == "__main__":
    unittest.main()
