"""The layers of the headers, what is public, and the code, names and links in the docs."""
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADERS = ROOT / "include" / "ergodyn"
LAYERS = {"core": 0, "policies": 1, "primitives": 2, "io": 3, "energy": 3, "comm": 3, "linalg": 3,
          "analysis": 3, "run": 4, "driver": 5, "engines": 6, "models": 7}
# Headers with only private names, which stay where the docs of 0.1.0 showed them.
RELEASED_PATHS = {"models/ising/flip.hpp", "io/seal.hpp", "analysis/fingerprint.hpp"}
PAGES = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]


def includes(header):
    return re.findall(r"#\s*include <(.*)>", (HEADERS / header).read_text(encoding="utf-8"))


def reached(header):
    """The header, and everything that it includes at any depth."""
    found, queue = {header}, [header]
    while queue:
        for name in includes(queue.pop()):
            ours = name.removeprefix("ergodyn/")
            if ours not in found and ours != name:
                queue.append(ours)
            found.add(ours)
    return found


def layer(header):
    return LAYERS[header.split("/")[0]] if "/" in header else len(LAYERS)


def public_names(header):
    """(keyword, name) of what it declares outside `detail`. A function's keyword is empty."""
    text = (HEADERS / header).read_text(encoding="utf-8")
    text = re.sub(r"^namespace (\S*detail\S*) \{$.*?^\}  // namespace \1$", "", text,
                  flags=re.M | re.S)
    types = re.findall(r"^(struct|class|enum class|concept|using) (\w+) [{:=]", text, re.M)
    functions = re.findall(r"^(?!template|namespace)\w[^=(\n]* (\w+)\(", text, re.M)
    return types + [("", name) for name in functions]


def is_private(header):
    return "/detail/" in header or "/cuda/" in header


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def holds_policy(header):
    """A model may have a kind of policy of its own."""
    return "\n  static constexpr bool valid = " in (HEADERS / header).read_text(encoding="utf-8")


class Structure(unittest.TestCase):
    headers = [str(path.relative_to(HEADERS)) for path in HEADERS.rglob("*.hpp")]

    def test_includes_point_down(self):
        self.assertGreater(len(self.headers), 0)
        for header in self.headers:
            for name in includes(header):
                if name.startswith("ergodyn/"):
                    self.assertLessEqual(layer(name.removeprefix("ergodyn/")), layer(header),
                                         f"{header} includes {name}")

    def test_no_header_reaches_two_models(self):
        for header in self.headers:
            models = {name.split("/")[1] for name in reached(header) if name.startswith("models/")}
            self.assertLessEqual(len(models), 1, header)

    def test_front_headers_need_kokkos_alone(self):
        for header in ("hmf_study.hpp", "ising.hpp", "su2.hpp", "su3.hpp", "md.hpp",
                       "seismic.hpp", "cluster.hpp", "dendrite.hpp", "bfs.hpp", "primitives.hpp"):
            self.assertEqual(reached(header)
                             & {"hdf5.h", "mpi.h", "dlfcn.h", "cublas_v2.h"}, set())

    def test_examples_use_no_private_name_or_header(self):
        sources = list((ROOT / "examples").rglob("*.[ch]pp"))
        self.assertGreater(len(sources), 0)
        for source in sources:
            self.assertNotRegex(source.read_text(encoding="utf-8"),
                                r"detail::|::detail|/detail/|/cuda/", source)

    def test_a_header_with_only_private_names_lies_in_a_private_folder(self):
        for header in self.headers:
            text = (HEADERS / header).read_text(encoding="utf-8")
            if re.search(r"^namespace \S*detail", text, re.M) and not public_names(header):
                self.assertTrue(is_private(header) or header in RELEASED_PATHS, header)

    def test_every_header_starts_by_saying_what_it_is(self):
        for header in self.headers:
            self.assertRegex((HEADERS / header).read_text(encoding="utf-8"), r"\A// \S", header)

    def test_assignments_name_the_type_of_a_designated_initialiser(self):
        """In a template, nvcc 13.0 compiles the host's `x = {.b = y}` as `x = {y}`."""
        assignment = re.compile(r"(?m)(?:^|\) |else |= ) *\*?\w[^\s=]* = \{\s*\.\w")
        self.assertRegex("  cursor_ = {.buffer = 1};", assignment)
        for header in self.headers:
            self.assertEqual(assignment.findall((HEADERS / header).read_text(encoding="utf-8")), [],
                             header)

    def test_the_manual_shows_every_public_name(self):
        text = "".join(page.read_text(encoding="utf-8") for page in PAGES
                       if page.name != "CHANGELOG.md")
        shown = set(re.findall(r"\w+", " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.S))))
        public = {name for header in self.headers for _, name in public_names(header)}
        self.assertLessEqual({"Runnable", "Parameter", "for_model"}, public)
        self.assertEqual(public - shown, set())

    def test_links_lead_to_a_file_and_a_heading(self):
        for page in PAGES:
            code = r"```.*?```|`[^`]*`|\n    [^\n]*"
            text = re.sub(code, "", page.read_text(encoding="utf-8"), flags=re.S)
            for path, anchor in re.findall(r"(?:\]\(|src=\")([^)\"#:]*)(?:#([^)]*))?[)\"]", text):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name} links to {path}")
                if anchor:
                    self.assertIn(anchor, anchors(target), f"{page.name} links to {path}")

    def test_docs_quote_code_as_it_is(self):
        quotes = 0
        for page in PAGES:
            text = page.read_text(encoding="utf-8")
            for source, code in re.findall(r"<!-- from (\S+) -->\n```\w+\n(.*?)```", text, re.S):
                whole = " ".join((ROOT / source).read_text(encoding="utf-8").split())
                for part in code.split("\n\n"):
                    self.assertIn(" ".join(part.split()), whole, f"{page.name} quotes {source}")
                quotes += 1
        self.assertGreater(quotes, 0)

    def test_reference_names_every_concept_policy_and_primitive(self):
        public = set()
        for header in self.headers:
            whole = header.startswith(("policies/", "primitives/")) or holds_policy(header)
            public |= {name for keyword, name in public_names(header)
                       if whole or keyword == "concept"}
        self.assertLessEqual({"Runnable", "Leapfrog", "Saturating", "for_each", "Column"}, public)
        self.assertEqual(public & {"ThreadLoop", "Summation", "for_each_task"}, set())
        text = "".join((ROOT / "docs" / "reference" / page).read_text(encoding="utf-8")
                       for page in ("policies.md", "primitives.md"))
        code = re.findall(r"`([^`]+)`", re.sub(r"```.*?```", "", text, flags=re.S))
        self.assertEqual(public - set(re.findall(r"\w+", " ".join(code))), set())


if __name__ == "__main__":
    unittest.main()
