"""ergodyn-ising out of equilibrium: schedules, snapshots, and loading and saving spins."""
import math
import signal
import unittest

from harness import DriverTest, needs_mpi

BOTH = ("--size 70x36 --temperature-schedule 0:3,700:0,900:1 --field-schedule 0:-0.1,1000:0.05 "
        "--start hot --snapshots 0,33,650 --measure-every 20")
STRIPES = "1 1 -1 -1 -1 1\n" * 4


class Protocols(DriverTest):
    program = "ergodyn-ising"

    def column(self, folder, name):
        return [float(row[name]) for row in self.table(f"{folder}/series.csv")]

    def spins(self, name):
        lines = (self.folder / name).read_text().splitlines()
        return [[int(word) for word in line.split()] for line in lines if line and line[0] != "#"]

    def snapshots(self, folder):
        return {path.name: text for path, text in self.contents(f"{folder}/snapshots").items()}

    def assert_same_protocol(self, first, second):
        self.assert_same_run(first, second)
        self.assertEqual(self.snapshots(first), self.snapshots(second))

    def test_domains_grow_as_the_square_root_of_time(self):
        # Over ten replicas the exponents are 0.487 and 0.454, and spread by 0.016 and 0.012. A
        # count of the broken bonds that included thermal flips would give 0.31 for the second.
        for temperature, tolerance in ((0, 0.06), (1.5, 0.085)):
            self.call(f"--size 1024x1024 --temperature-schedule 0:{temperature} --sweeps 800 "
                      "--measure-every 50 --overwrite --out run")
            length = self.column("run", "domain_length")
            self.assertAlmostEqual(math.log(length[16] / length[1], 16), 0.5, delta=tolerance)

    def test_a_schedule_has_final_values_and_no_averages(self):
        summary = self.run_into("run", "--size 16x16 --temperature-schedule 0:4,200:0 --replicas 3")
        names = ("energy", "magnetization", "abs_magnetization", "staggered_magnetization",
                 "temperature", "field", "domain_length")
        self.assertEqual(set(summary["results"]), {f"final_{name}" for name in names})
        for name, value in (("algorithm", "heatbath"), ("start", "hot"), ("warmup", 0),
                            ("steps", 200), ("temperature", None)):
            self.assertEqual(summary["parameters"][name], value)
        self.assertEqual(self.column("run", "temperature")[::150], [4, 3, 2, 1, 0])
        heated = self.run_into("heated", "--size 16x16 --temperature-schedule 0:0,50:0,50:4")
        self.assertEqual((heated["parameters"]["start"], heated["step"]), ("cold", 1050))

    def test_at_zero_temperature_the_loop_is_a_rectangle(self):
        self.call("--size 16x16 --temperature 0 --field-schedule 0:4.75,19:-4.75,38:4.75 --out run")
        # The first spin turns once the field outweighs its four bonds, in the step from 18 or 37.
        self.assertEqual(self.column("run", "magnetization"), [1] * 19 + [-1] * 19 + [1])

    def test_heat_bath_breaks_a_tie_at_random(self):
        (self.folder / "in.txt").write_text("1 1 -1 -1 " * 5000)
        self.call("--load in.txt --temperature-schedule 0:0 --sweeps 1 --save out.txt --out run")
        even = self.spins("out.txt")[0][::2]
        for spins in (even[::2], even[1::2]):
            self.assertLess(abs(sum(spins)), 4.5 * math.sqrt(5000))

    def test_measuring_and_snapshots_leave_the_spins_alone(self):
        flags = "--size 70x36 --temperature-schedule 0:3,100:1"
        often = self.run_into("often", f"{flags} --snapshot-every 7")
        seldom = self.run_into("seldom", f"{flags} --measure-every 100")
        self.assertEqual(often["state_hash"], seldom["state_hash"])
        self.assertEqual(sorted(self.snapshots("often")),
                         [f"{step:08}.txt" for step in (*range(0, 100, 7), 100)])
        self.assertEqual(sum(map(sum, self.spins("often/snapshots/00000049.txt"))) / (70 * 36),
                         self.column("often", "magnetization")[49])
        self.call(f"{flags} --overwrite --out often")
        self.assertEqual(self.snapshots("often"), {})

    def test_the_same_bits_on_any_threads_and_backend(self):
        self.run_into("one", BOTH, threads=1)
        for backend in self.backends():
            self.run_into(backend, f"{BOTH} --backend {backend}", threads=3)
            self.assert_same_protocol("one", backend)

    @needs_mpi
    def test_the_same_bits_on_any_ranks(self):
        self.call("--size 70x36 --start hot --warmup 0 --sweeps 0 --save in.txt --out start")
        for name, more in (("slabs", ""), ("replicas", "--replicas 3"),
                           ("open", "--boundary open")):
            flags = f"{BOTH.replace('--start hot', '--load in.txt')} {more}"
            self.run_into(name, f"{flags} --save {name}1.txt")
            self.run_into(f"{name}2", f"{flags} --save {name}2.txt --sweeps 300", ranks=2)
            self.run_into(f"{name}2", "--resume --sweeps 1000", ranks=3)
            self.assert_same_protocol(name, f"{name}2")
            self.assertEqual(self.spins(f"{name}1.txt"), self.spins(f"{name}2.txt"))

    def test_a_kill_in_the_middle_of_a_schedule(self):
        self.run_into("whole", BOTH)
        process = self.start(f"{BOTH} --checkpoint-every 0 --out killed")
        self.wait_for("killed/snapshots/00000033.txt", process)
        process.send_signal(signal.SIGKILL)
        process.communicate()
        self.run_into("killed", "--resume")
        self.assert_same_protocol("whole", "killed")

    def test_a_schedule_may_change_only_in_its_future(self):
        flags = "--size 32x32 --snapshot-every 50 --temperature-schedule"
        self.run_into("whole", f"{flags} 0:3,100:1,300:2")
        self.run_into("parts", f"{flags} 0:3,100:1")
        before = self.contents("parts")
        self.assertIn("differs at step 1;",
                      self.call("--resume --out parts --temperature-schedule 0:3,300:2", 2))
        self.assertEqual(self.contents("parts"), before)
        self.run_into("parts", "--resume --temperature-schedule 0:3,100:1,300:2")
        self.assert_same_protocol("whole", "parts")

    def test_a_scan_refuses_a_changed_past_before_it_changes_a_file(self):
        flags = "--size 8x8,16x16 --temperature-schedule"
        self.run_into("whole", f"{flags} 0:3,100:1,300:2")
        self.run_into("parts", f"{flags} 0:3,100:1")
        before = self.contents("parts")
        for new_point in ("", "--size 4x4"):
            self.assertIn("differs at step 1;", self.call(
                f"--resume --out parts --temperature-schedule 0:3,300:2 {new_point}", 2))
            self.assertEqual(self.contents("parts"), before)
        self.run_into("parts", "--resume --temperature-schedule 0:3,100:1,300:2")
        self.assertEqual(self.table("whole/scan.csv"), self.table("parts/scan.csv"))

    def test_saved_spins_load_again(self):
        flags = "--replicas 2 --temperature 4.5"
        first = self.run_into("first", f"{flags} --size 6x4x8 --sweeps 30 --save a.txt")["results"]
        again = self.run_into("again", f"{flags} --load a.txt --sweeps 0 --save b.txt")
        self.assertEqual(again["parameters"]["size"], "6x4x8")
        self.assertEqual(again["results"]["final_energy"], first["final_energy"])
        self.assertEqual(self.spins("a.txt"), self.spins("b.txt"))
        self.assertIn("for 2 lattices", self.call("--load a.txt --replicas 3 --dry-run", 2))
        self.assertIn("exists", self.call("--load a.txt --replicas 2 --save b.txt", 2))

    def test_files_as_people_write_them(self):
        for text in (STRIPES, "\ufeffStripes\r\n" + STRIPES.replace(" ", ",").replace("\n", "\r\n"),
                     STRIPES.replace("1", "1,0").replace(" ", ";"), STRIPES.replace("1", "1.0e+00"),
                     "# size 6x4\n" + STRIPES.replace(" ", "\n")):
            (self.folder / "in.txt").write_bytes(text.encode())
            self.call("--load in.txt --sweeps 0 --save out.txt --overwrite --out run")
            self.assertEqual(self.spins("out.txt"), [[1, 1, -1, -1, -1, 1]] * 4)

    def test_bad_files(self):
        for text, flags, words in ((STRIPES + "1 1 0 1 1 1", "", "line 5: value 3 is '0'"),
                                   ("1 l 1 1 1 1\n" + STRIPES, "", "line 1: value 2 is 'l'"),
                                   (STRIPES + "1 1 1", "", "line 5: there are 3 spins"),
                                   (STRIPES, "--size 4x6", "line 1: there are 6 spins"),
                                   (STRIPES, "--size 6x6", "line 4: the spins end after 4 rows"),
                                   (STRIPES, "--size 6x4,8x8", "the size is 8x8"),
                                   ("# size 6x4\n" + STRIPES, "--size 6x2x2", "states the size"),
                                   ("+ - + -\n", "", "no spins")):
            (self.folder / "in.txt").write_text(text)
            self.assertIn(words, self.call(f"--load in.txt {flags} --out run", 2))
            self.assertFalse((self.folder / "run").exists())

    def test_a_resume_does_not_need_the_loaded_file(self):
        (self.folder / "in.txt").write_text(STRIPES)
        flags = "--load in.txt --field-schedule 0:1,100:-1 --temperature"
        self.run_into("whole", f"{flags} 2,3")
        self.run_into("scan", f"{flags} 2,3 --sweeps 40")
        self.run_into("single", f"{flags} 3 --sweeps 40")
        (self.folder / "in.txt").unlink()
        for name in ("scan", "single"):
            self.run_into(name, "--resume --sweeps 100")
        self.assertEqual(self.table("whole/scan.csv"), self.table("scan/scan.csv"))
        self.assertEqual(self.summary("single")["state_hash"],
                         self.table("whole/scan.csv")[1]["state_hash"])
        (self.folder / "other.txt").write_text(STRIPES.replace("1 1", "1 -1"))
        self.assertIn("initial_spins_hash", self.call("--resume --out single --load other.txt", 2))

    def test_a_configuration_and_a_scan_over_sizes(self):
        (self.folder / "run.toml").write_text(
            'size = ["8x8", "16x16"]\ntemperature-schedule = ["0:3", "50:0"]\nsnapshots = [5, 9]\n')
        self.assertEqual(self.run_into("scan", "--config run.toml")["results"], {})
        self.assertEqual([row["final_temperature"] for row in self.table("scan/scan.csv")],
                         ["0", "0"])
        self.assertEqual(len(self.snapshots("scan/points/size=8x8,coupling=1,field=0")), 2)
        steady = self.run_into("steady", "--config run.toml --size 8x8 --temperature 3 --sweeps 9")
        self.assertIn("specific_heat", steady["results"])

    def test_a_glass_follows_a_schedule_across_a_resume(self):
        for bonds in ("pm", "gaussian"):
            flags = (f"--size 8x8 --disorder {bonds} --samples 3 --snapshots 50,150 --overwrite "
                     "--temperature-schedule 0:3,180:0,200:0")
            results = self.run_into("whole", f"{flags} --save a.txt")["results"]
            self.assertTrue(all(name.startswith("final_") for name in results))
            self.assertLess(results["final_energy"]["value"], -1)
            self.run_into("parts", f"{flags} --sweeps 77")
            self.run_into("parts", "--resume --sweeps 200")
            self.assert_same_protocol("whole", "parts")
            loaded = self.run_into("loaded", f"{flags} --load a.txt --sweeps 0")["results"]
            self.assertEqual(loaded["final_energy"], results["final_energy"])

    def test_conflicts_are_refused_by_name(self):
        for flags, words in (
                ("--temperature 2 --temperature-schedule 0:1", "--temperature or --temp"),
                ("--field 1 --field-schedule 0:1", "--field or --field-schedule"),
                ("--field-schedule 0:1 --temperature 1,2 --swap-every 5", "--swap-every"),
                ("--temperature-schedule 0:1,9:-1", "temperature-schedule"),
                ("--field-schedule 9:1,3:0", "field-schedule has step 3 after"),
                ("--load in.txt --start hot", "--start or --load"),
                ("--snapshots 5,-1", "snapshots"), ("--snapshot-every -1", "snapshot-every"),
                ("--temperature 1,2 --save a.txt", "--save takes a single run")):
            self.assertIn(words, self.call(flags, 2))

    def test_plots(self):
        self.assert_plots("loop", "--size 8x8 --temperature 1,2 --field-schedule 0:1,20:-1,40:1")
        self.assert_plots("quench", "--size 32x32 --temperature-schedule 0:0 --snapshots 0,10")
        for name, temperatures in (("glass", "2"), ("glasses", "2,3")):
            self.assert_plots(name, f"--size 4x4 --disorder pm --temperature {temperatures} "
                                    "--sweeps 500")


if __name__ == "__main__":
    unittest.main()
