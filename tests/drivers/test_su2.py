"""The flags, files and refusals of ergodyn-su2. Files are made and read here by other code."""
import math
import os
import random
import re
import shutil
import statistics
import struct
import unittest
import zlib
from pathlib import Path

from harness import DriverTest, needs_mpi

PUBLIC = Path(os.environ.get("ERGODYN_REFERENCE_DATA", "none"), "gauge", "su2_4x4x4x4.ildg")
ALL = "--overrelax 1 --wilson-loops 2 --smear 2 --multihit --polyakov-correlator 2 " \
      "--flow-time 0.04 --start hot --warmup 2"


def random_field():
    """The reals of a 4^4 field, and its plaquette by matrix products."""
    normal = random.Random(1).gauss
    links = []
    for _ in range(1024):
        a, b = complex(normal(2, 1), normal(0, 1)), complex(normal(0, 1), normal(0, 1))
        a, b = a / math.hypot(abs(a), abs(b)), b / math.hypot(abs(a), abs(b))
        links.append([a, b, -b.conjugate(), a.conjugate()])

    def path(site, mu, nu):
        ahead = site + 4**mu * (1 if site // 4**mu % 4 < 3 else -3)
        u, v = links[4 * site + mu], links[4 * ahead + nu]
        return [u[2 * i] * v[j] + u[2 * i + 1] * v[2 + j] for i in (0, 1) for j in (0, 1)]

    traces = [(x * y.conjugate()).real / 2 for site in range(256) for nu in range(4)
              for mu in range(nu) for x, y in zip(path(site, mu, nu), path(site, nu, mu))]
    reals = [part for link in links for z in link for part in (z.real, z.imag)]
    return reals, math.fsum(traces) / (256 * 6)


REALS, PLAQUETTE = random_field()
LINKS = struct.pack(">8192d", *REALS)


def lime(*records):
    return b"".join(struct.pack(">IHHQ128s", 0x456789ab, 1, 0, len(body), kind.encode())
                    + body + bytes(-len(body) % 8) for kind, body in records)


BARE = lime(("ildg-binary-data", LINKS))


def records_of(data):
    found = {}
    while data:
        length, kind = struct.unpack(">8xQ128s", data[:144])
        found[kind.rstrip(b"\0").decode()] = data[144:144 + length]
        data = data[144 + length + -length % 8:]
    return found


def ildg_format(field="su2gauge", precision=64, lt=4):
    return "ildg-format", (f"<ildgFormat>\r\n<field> {field} </field><precision>{precision}"
                           f"</precision><lx>4</lx><ly>4</ly><lz>4</lz><lt>{lt}</lt>"
                           "</ildgFormat>\0").encode()


def word_sum(data, order):
    return sum(struct.unpack(f"{order}{len(data) // 4}I", data)) % 2**32


def nersc(kind="4D_SU2_GAUGE_2x2", floating="IEEE64BIG", order=">", reals=REALS, end="\n", **more):
    data = struct.pack(f"{order}{len(reals)}{'d' if '64' in floating else 'f'}", *reals)
    header = {"DATATYPE": kind, **{f"DIMENSION_{i}": 4 for i in (1, 2, 3, 4)},
              "PLAQUETTE": round(PLAQUETTE, 6), "CHECKSUM": f"{word_sum(data, order):x}",
              "FLOATING_POINT": floating, **more}
    lines = ["BEGIN_HEADER", *(f"{key} = {value}" for key, value in header.items()), "END_HEADER"]
    return "".join(line + end for line in lines).encode() + data


class GaugeTest(DriverTest):
    def assert_same_on_ranks(self, first, second):
        self.assertEqual(self.summary(first)["state_hash"], self.summary(second)["state_hash"])
        self.assertEqual(self.table(f"{first}/series.csv"), self.table(f"{second}/series.csv"))


class Su2(GaugeTest):
    program = "ergodyn-su2"

    def measure(self, data, flags="", **options):
        (self.folder / "field").write_bytes(data)
        return self.run_into("run", f"--load field --sweeps 0 --overwrite {flags}", **options)

    def test_results_that_the_run_cannot_support_are_null(self):
        results = self.run_into("hot", "--size 6x6x6x6 --beta 3.5 --wilson-loops 3 --warmup 20 "
                                       "--sweeps 60")["results"]
        for name in "string_tension", "sqrt_string_tension":
            self.assertIsNone(results[name]["value"])
            self.assertIn("does not confine", results[name]["reason"])
        single = self.run_into("one", "--size 4x4x4x4 --start hot --sweeps 0")["results"]
        self.assertIsNone(single["polyakov_susceptibility"]["value"])
        self.assertIn("at least 2", single["polyakov_susceptibility"]["reason"])

    def test_with_few_arguments_it_finds_the_tabulated_plaquette(self):
        summary = self.run_into("run", "--sweeps 200 --wilson-loops 2")
        plaquette = summary["results"]["plaquette"]
        self.assertLess(abs(plaquette["value"] - 0.60233), min(0.003, 4 * plaquette["error"]))
        self.assertLessEqual({"polyakov", "creutz_2_2"}, set(summary["results"]))
        self.assertEqual(summary["performance"]["unit"], "links/s")

    @unittest.skipUnless(PUBLIC.exists(), "ERGODYN_REFERENCE_DATA has no gauge field")
    def test_reference_field(self):
        found = self.measure(PUBLIC.read_bytes(), "--size 4x4x4x4")["results"]["plaquette"]
        self.assertLess(abs(found["value"] - 0.6684748868359885), 1e-13)

    def test_one_field_in_every_form(self):
        single = struct.pack(">8192f", *REALS)
        one_row = [x for i, x in enumerate(REALS) if i % 8 < 4]
        for data, flags, tolerance in (
                (BARE, "--size 4x4x4x4", 1e-13),
                (lime(("ildg-binary-data", single)), "--size 4x4x4x4", 1e-7),
                (lime(("other", b"abc"), ildg_format(precision=32), ("ildg-binary-data", single)),
                 "--precision fp32", 1e-6),
                (nersc(), "", 1e-13), (nersc(floating="IEEE64LITTLE", order="<"), "", 1e-13),
                (nersc("4d_su2_gauge", "IEEE32", ">", one_row, end="\r\n"), "", 1e-7),
                (nersc("4D_SU2_GAUGE", "IEEE32", "<"), "--layout aos", 1e-7)):
            with self.subTest(data[:60]):
                found = self.measure(data, flags)["results"]["plaquette"]["value"]
                self.assertLess(abs(found - PLAQUETTE), tolerance)

    def test_saved_files_hold_the_links_and_true_metadata(self):
        first = self.measure(BARE, "--size 4x4x4x4 --save a.ildg")
        records = records_of((self.folder / "a.ildg").read_bytes())
        self.assertEqual(records["ildg-binary-data"], LINKS)
        self.assertIn(b"su2gauge</field><precision>64</precision><lx>4", records["ildg-format"])
        for name, period in (("suma", 29), ("sumb", 31)):
            total = 0
            for site in range(256):
                crc = zlib.crc32(records["ildg-binary-data"][256 * site:256 * (site + 1)])
                total ^= (crc << site % period | crc >> (32 - site % period)) % 2**32
            self.assertIn(f"<{name}>{total:08x}<".encode(), records["scidac-checksum"])

        second = self.run_into("b", "--load a.ildg --sweeps 0 --save b/b.nersc")
        header, data = (self.folder / "b/b.nersc").read_bytes().split(b"END_HEADER\n")
        values = dict(re.findall(r"(\w+) = (.*)", header.decode()))
        self.assertEqual(data, records["ildg-binary-data"])
        self.assertEqual(int(values["CHECKSUM"], 16), word_sum(data, ">"))
        self.assertAlmostEqual(float(values["PLAQUETTE"]), PLAQUETTE, 13)
        self.assertAlmostEqual(float(values["LINK_TRACE"]), sum(REALS[::8]) / 1024, 13)
        third = self.run_into("c", "--load b/b.nersc --sweeps 0")
        self.assertEqual({s["state_hash"] for s in (second, third)}, {first["state_hash"]})
        self.assertIn("exists", self.call("--sweeps 0 --save a.ildg", 2))

    def test_a_chain_of_jobs_keeps_its_metadata_and_draws_new_numbers(self):
        self.call("--size 4x4x4x4 --beta 0 --sweeps 7 --warmup 0 --save a.nersc --out a")
        self.call("--load a.nersc --sweeps 0 --save b.ildg --out b")
        self.call("--load b.ildg --sweeps 5 --save c.nersc --out c")
        self.call("--load c.nersc --sweeps 5 --out d")
        self.assertIn(b"= beta 0\nSEQUENCE_NUMBER = 12\n", (self.folder / "c.nersc").read_bytes())
        self.assertEqual(self.summary("d")["parameters"]["beta"], 0)
        self.assertIn("exists", self.call("--out e --resume --save a.nersc", 2))
        series = []
        for name in ("a", "c"):
            self.call(f"--load {name}.nersc --beta 0.5 --sweeps 500 --out {name} --overwrite")
            series.append([float(row["plaquette"]) for row in self.table(f"{name}/series.csv")])
        self.assertLess(abs(statistics.correlation(*series)), 0.2)

    def test_bad_files_are_refused_with_their_cause(self):
        self.call("--size 4x4x4x4 --sweeps 1 --warmup 0 --precision float --save good.ildg")
        good = (self.folder / "good.ildg").read_bytes()
        body = ("ildg-binary-data", LINKS)
        for data, flags, cause in (
                (good[:20000], "", "truncated"), (good[:100], "", "truncated"),
                (good[:good.index(b"scidac-checksum") - 16], "", "truncated"),
                (nersc()[:-8], "", "truncated"), (b"", "", "neither"),
                (good[:9003] + bytes([good[9003] ^ 1]) + good[9004:], "", "checksum"),
                (nersc(CHECKSUM="1234"), "", "checksum"),
                (nersc(PLAQUETTE=0.5), "--beta 2.3", "plaquette"),
                (nersc("4D_SU3_GAUGE_3x3"), "", "use ergodyn-su3"),
                (lime(ildg_format("su3gauge"), body), "", "SU(3)"),
                (lime(("ildg-binary-data", bytes(1024 * 144))), "--size 4x4x4x4", "SU(3)"),
                (good, "--size 4x4x4x8", "its size is 4x4x4x4"),
                (BARE, "", "does not state its size"),
                (BARE, "--size 6x6x6x6", "65536 bytes"),
                (BARE, "--size 4x4x4x8", "not in SU(2)"),
                (lime(ildg_format(lt=3), body), "", "even"),
                (nersc(DIMENSION_1="1e18"), "", "below 2^30"), (good, "--group u1", "not U(1)")):
            with self.subTest(cause):
                (self.folder / "field").write_bytes(data)
                self.assertIn(cause, self.call(f"--out run --load field {flags}", 2))
                self.assertFalse((self.folder / "run").exists())

    def test_bad_flags_are_refused_with_their_cause(self):
        for flags, cause in (("--size 8x8x8x7", "even"), ("--size 8", "2 to 4 sides"),
                             ("--beta -1", "beta is -1"), ("--beta nan", "beta is nan"),
                             ("--load none", "no such file"),
                             ("--wilson-loops 5", "from 0 to 4"), ("--flow-step 1", "unstable"),
                             ("--save nowhere/a.ildg", "cannot write"),
                             ("--save run/checkpoint.h5", "its own files"),
                             ("--beta 1,2 --save a.ildg", "not a scan")):
            with self.subTest(flags):
                self.assertIn(cause, self.call(f"--out run {flags}", 2))

    def test_one_run_on_every_backend_and_across_a_resume(self):
        flags = f"--size 6x4x4x8 --precision float {ALL}"
        self.run_into("whole", f"{flags} --sweeps 9", threads=3)
        self.run_into("parts", f"{flags} --sweeps 1")
        for leg, backend in enumerate(self.backends()):
            self.run_into("parts", f"--resume --sweeps {3 + leg} --backend {backend} --layout aos")
        self.assertEqual(self.run_into("parts", "--resume --sweeps 9")["state_hash"],
                         self.summary("whole")["state_hash"])

    @needs_mpi
    def test_one_run_on_ranks_along_any_axes(self):
        for size, grids in (("8x4x6x4", ("2x2x1x1", "1x1x3x1", "2x1x1x2", "1x2x2x1", "0x0x0x2")),
                            ("6x4", ("3x1", "2x2", "1x4"))):
            shutil.rmtree(self.folder / "many", ignore_errors=True)
            flags = f"--size {size} {ALL}"
            self.run_into("one", f"{flags} --sweeps {len(grids)} --overwrite")
            for leg, grid in enumerate(grids):
                ranks = math.prod(max(1, int(side)) for side in grid.split("x"))
                self.run_into("many", f"{flags} --resume --sweeps {leg + 1} --rank-grid {grid}",
                              ranks=ranks)
            self.assert_same_on_ranks("one", "many")
        self.assertIn("cannot be cut", self.call("--size 2x2 --wilson-loops 0", 2, ranks=3))

    @needs_mpi
    def test_hybrid_monte_carlo_on_any_ranks(self):
        flags = "--size 4x4x4x4 --start hot --algorithm hmc --warmup 4 --sweeps 4"
        self.run_into("one", flags)
        self.run_into("four", f"{flags} --rank-grid 1x2x1x2", ranks=4)
        self.assert_same_on_ranks("one", "four")

    def test_a_saved_ensemble_gives_the_averages_of_its_run(self):
        measure = "--precision float --wilson-loops 2"
        chain = self.run_into("chain", f"--size 4x4x4x4 {measure} --warmup 2 --sweeps 8 "
                                       "--save-every 1 --save-format nersc")
        stored = self.run_into("stored", f"--load chain/ensemble {measure}")
        self.assertEqual(stored["results"], chain["results"])

    @needs_mpi
    def test_files_do_not_depend_on_the_ranks(self):
        self.measure(nersc(), "--save one.nersc")
        self.measure(nersc(), "--save four.nersc --rank-grid 2x1x1x2", ranks=4)
        self.assertEqual((self.folder / "one.nersc").read_bytes(),
                         (self.folder / "four.nersc").read_bytes())

    def test_plots_and_a_resumed_scan_from_both_starts(self):
        for flags in ("--size 6x6x6x6 --wilson-loops 3 --start both", "--size 8x8 --group u1",
                      "--size 4x4x4x2,4x4x4x4 --beta 2.1:2.5:3 --start both"):
            self.assert_plots("run", f"--overwrite --sweeps 10 --warmup 2 {flags}")
        self.call("--out run --resume --sweeps 12")
        self.assertEqual({row["step"] for row in self.table("run/scan.csv")}, {"14"})

    def test_the_minimal_example(self):
        self.program = "su2-minimal"
        plaquette, error, creutz = map(float, re.findall(r"\d\.\d+", self.call("")))
        self.assertLess(abs(plaquette - 0.60233), min(0.002, 4 * error))
        self.assertLess(abs(creutz - 0.3174), 0.05)


if __name__ == "__main__":
    unittest.main()
