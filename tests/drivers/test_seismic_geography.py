"""ergodyn-seismic on a catalogue's earthquake: the fitted grid, and what ObsPy and maps show."""
import json
import math
import os
import subprocess
import sys
import unittest
from importlib.util import find_spec
from pathlib import Path

from harness import DriverTest, needs_mpi

try:
    import h5py
    import numpy as np
except ImportError:
    h5py = None
needs_h5py = unittest.skipUnless(h5py, "no h5py")
OBSPY = os.environ.get("ERGODYN_OBSPY_PYTHON") or (find_spec("obspy") and sys.executable)

INPUTS = Path(__file__).resolve().parents[2] / "examples" / "inputs" / "earthquake"
EVENT = f"--source {INPUTS}/CMTSOLUTION"
NETWORK = f"{EVENT} --stations {INPUTS}/STATIONS --model {INPUTS}/crust.nd"
QUICK = f"{NETWORK} --max-frequency 0.05 --absorber sponge --absorber-cells 2"
# The station lies on a node of the maps, and ranks meet near it.
SMALL = ("--origin 0,0,0 --size 1200,1200,800 --spacing 100 --absorber-cells 3 --dt 0.004 "
         "--tensors 400,500,400,0,0,0,1e15,3e14,0 --pulse-width 0.15 --receivers a,700,600,0")
MAPS = "--periods 0.3,2"

# Prints what ObsPy finds in the SAC files of a folder, and what it works out from them.
READ_WITH_OBSPY = """
import json, sys, obspy
from obspy.geodetics import gps2dist_azimuth, kilometers2degrees
stream = obspy.read(sys.argv[1] + "/*.sac")
found = {}
for trace in stream:
    sac = trace.stats.sac
    metres, *azimuths = gps2dist_azimuth(sac.evla, sac.evlo, sac.stla, sac.stlo)
    trace.stats.back_azimuth = azimuths[1]
    found[trace.id] = {**sac, "start": trace.stats.starttime - obspy.UTCDateTime(sys.argv[2]),
                       "path": [metres / 1000, *azimuths, kilometers2degrees(metres / 1000)]}
peaks = {trace.id: abs(trace.data).max() for trace in stream.rotate("NE->RT")}
print(json.dumps([found, peaks], default=lambda number: number.item()))
"""


class Geography(DriverTest):
    program = "ergodyn-seismic"

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def samples(self, name, motion="velocity"):
        with h5py.File(self.folder / name / "seismograms.h5") as file:
            return file[motion][:].astype(float)

    def maps(self, name):
        with h5py.File(self.folder / name / "fields.h5") as file:
            return {key: file[key]["values"][:] for key in file}

    def assert_close(self, found, expected, tolerance):
        self.assertLess(np.linalg.norm(found - expected), tolerance * np.linalg.norm(expected))

    @unittest.skipUnless(OBSPY, "no ObsPy")
    def test_obspy_reads_the_ids_times_and_distances(self):
        # An explosion moves the ground along the geodesic alone.
        title = (INPUTS / "CMTSOLUTION").read_text().split("Mrr")[0]
        self.write("explosion", title + "Mrr: 1e24\nMtt: 1e24\nMpp: 1e24\nMrt: 0\nMrp: 0\nMtp: 0\n")
        self.write("STATIONS", "FAR XX 46.9 11.1 820 0\nFAR YY 45.9 6.2 1340 80\n"
                               "LONG-NAME-A XX 46.5 8 0 0\nLONG-NAME-B XX 46.6 8 0 0\n")
        text = self.call("--source explosion --stations STATIONS --layers 0,6000,3464,2700 "
                         "--max-frequency 0.06 --format sac --out run")
        self.assertIn("'XX.LONG-NAME-A' is 'LONG-N~1'", text)
        found, peaks = json.loads(subprocess.check_output(
            [OBSPY, "-W", "ignore", "-c", READ_WITH_OBSPY, self.folder / "run/seismograms",
             "2020-03-14T09:26:53.5"]))
        self.assertEqual(set(found), {f"{station}..HX{component}" for component in "NEZ" for station
                                      in ("XX.FAR", "YY.FAR", "XX.LONG-N~1", "XX.LONG-N~2")})
        delay = self.summary("run")["results"]["origin_time"]["value"]
        self.assertGreater(delay, 30)
        for sac in found.values():
            self.assertAlmostEqual(sac["start"], -delay, delta=1e-4)
            self.assertEqual((sac["o"], sac["kevnm"]), (0, "invented"))
            for key, value in zip(("dist", "az", "baz"), sac["path"]):
                self.assertAlmostEqual(sac[key], value, delta=1e-3)
            # ObsPy's degree is that of a sphere, which differs by up to the flattening.
            self.assertAlmostEqual(sac["gcarc"] / sac["path"][3], 1, delta=1 / 298)
        for key, value in {"stla": 45.9, "stlo": 6.2, "stel": 1340, "stdp": 80, "evla": 46.2,
                           "evlo": 7.3, "evdp": 10, "cmpaz": 90, "cmpinc": 90}.items():
            self.assertAlmostEqual(found["YY.FAR..HXE"][key], value, delta=1e-5)
        # The map's north is 2.8 degrees off there, which would leave 5% on the transverse.
        self.assertLess(peaks["XX.FAR..HXT"], 0.01 * peaks["XX.FAR..HXR"])

    def test_without_the_conventions_of_networks_sac_is_along_x_and_y(self):
        self.run_into("sac", f"{QUICK} --duration 9 --format sac --network-conventions off")
        self.run_into("csv", f"{QUICK} --duration 9")
        sac = memoryview((self.folder / "sac/seismograms/ST06.E.sac").read_bytes()).cast("f")
        east = [float(row["vy"]) for row in self.table("csv/seismograms/XX.ST06.csv")]
        self.assertLess(math.dist(sac[158:], east), 1e-7 * math.hypot(*east))
        self.assertAlmostEqual(sac[57], 90 + 1.09 * math.sin(math.radians(46.53)), delta=1e-3)
        self.assertIn("true_north", self.call("--resume --network-conventions on --out sac", 2))

    @needs_h5py
    def test_the_fitted_box_gives_the_seismograms_of_a_larger_one(self):
        flags = f"{NETWORK} --max-frequency 0.08 --format hdf5 --duration 60 --dt 0.4"
        fitted = self.run_into("fitted", flags)["parameters"]
        margin = 10 * fitted["spacing"]
        origin = np.array(fitted["origin"].split(","), float) - [margin, margin, 0]
        size = np.array(fitted["size"].split(","), float) + 2 * margin
        self.run_into("large", f"{flags} --origin {','.join(map(str, origin))} "
                               f"--size {','.join(map(str, size))}")
        self.assert_close(self.samples("fitted"), self.samples("large"), 0.01)

    def test_a_dry_run_prints_the_derived_flags_and_a_resumed_run_keeps_them(self):
        text = self.call(f"{QUICK} --dry-run --out dry")
        self.assertRegex(text, r"MB a rank")
        derived = text.split("derived from the input:")[1].splitlines()[0]
        self.assertEqual(derived.split()[::2],
                         ["--origin", "--size", "--spacing", "--coarse-below", "--duration"])
        self.assertIn("--spacing 12000 ", derived)
        self.run_into("given", f"{QUICK} {derived} --format sac")
        self.run_into("parts", f"{QUICK} --duration 20 --format sac")
        self.assertIn('spacing = "12000"', (self.folder / "parts/resume.toml").read_text())
        self.run_into("parts", f"--resume --duration {derived.split()[-1]}")
        self.assertEqual(*(sorted(self.contents(f"{name}/seismograms").values())
                           for name in ("given", "parts")))
        self.assertEqual(self.summary("parts")["results"]["max_frequency"]["value"], 0.05)
        self.assertNotIn("--spacing", self.call(f"{QUICK} --spacing 9000 --dry-run"))
        self.assertIn("give --max-frequency", self.call(NETWORK, 2))

    @needs_h5py
    def test_displacement_acceleration_and_spectra_follow_from_the_velocity(self):
        flags = f"{SMALL} {MAPS} --format hdf5"
        self.run_into("velocity", f"{flags} --duration 3")
        for motion in ("displacement", "acceleration"):
            self.run_into(motion, f"{flags} --motion {motion} --decimate 5 --duration 1.03")
            self.run_into(motion, "--resume --duration 3")
        velocity = self.samples("velocity")[:, 0]
        displacement = 0.004 * (np.cumsum(velocity, 0) - velocity / 2)
        acceleration = np.gradient(velocity, 0.004, axis=0)
        self.assert_close(self.samples("displacement", "displacement")[:, 0], displacement[::5],
                          1e-6)
        # The two differences are of second order, and (2 pi f dt)^2 / 2 is 0.002 at the band's top.
        self.assert_close(self.samples("acceleration", "acceleration")[:, 0], acceleration[::5],
                          0.003)
        maps = self.maps("acceleration")
        self.assert_close(maps["peak_displacement"][6, 7], np.hypot(*displacement.T[:2]).max(),
                          1e-5)
        times = 0.004 * np.arange(len(velocity))
        for name, period in (("0p3s", 0.3), ("2s", 2)):
            # Duhamel's integral.
            omega = 2 * np.pi / period
            damped = omega * np.sqrt(1 - 0.05**2)
            impulse = 0.004 * np.exp(-0.05 * omega * times) * np.sin(damped * times) / damped
            response = [np.convolve(acceleration[:, k], impulse)[:len(times)] for k in (0, 1)]
            self.assert_close(maps[f"spectral_acceleration_{name}"][6, 7],
                              omega**2 * np.hypot(*response).max(), 0.003)
        np.testing.assert_equal(maps, self.maps("velocity"))

    @needs_h5py
    @needs_mpi
    def test_ranks_change_no_bit_of_the_responses(self):
        flags = f"{SMALL} {MAPS} --motion displacement --format hdf5"
        self.run_into("one", f"{flags} --duration 1.2")
        self.run_into("three", f"{flags} --duration 1", ranks=3, threads=1)
        self.run_into("three", "--resume --duration 1.2")
        np.testing.assert_equal(*([self.maps(name), self.samples(name, "displacement")]
                                  for name in ("one", "three")))

    @needs_h5py
    def test_maps_have_latitudes_and_longitudes_and_are_plotted(self):
        self.assert_plots("run", f"{QUICK} {MAPS} --duration 20 --motion displacement")
        maps = self.maps("run")
        origin = np.array(self.summary("run")["parameters"]["origin"].split(","), float)
        x, y = (-origin[:2] / 12000).astype(int)
        np.testing.assert_allclose([maps["latitude"][y, x], maps["longitude"][y, x]], [46.2, 7.3])
        # A degree of latitude is 111.15 km there, and one of longitude 77.18 km.
        np.testing.assert_allclose([maps["latitude"][y, x + 1], maps["longitude"][y + 1, x]],
                                   [46.2 + 12 / 111.15, 7.3 + 12 / 77.18], atol=2e-5, rtol=0)
        rows = self.table("run/locations.csv")
        self.assertEqual([rows[1][key] for key in ("name", "latitude", "longitude")],
                         ["XX.ST01", "46.31", "7.46"])

    def write_emc_model(self, order, **replaced):
        """Vs grows to the north, to the east and downward. The model is at 350 to 358 degrees east,
        and its top plane is in the air."""
        axes = {"depth": np.array([-2.0, 0, 20, 60]), "latitude": np.array([48.0, 47, 45, 44]),
                "longitude": np.array([350.0, 352, 355, 358])}
        grid = dict(zip(order, np.meshgrid(*(axes[name] for name in order), indexing="ij")))
        vs = 3 + 0.2 * (grid["latitude"] - 46) + 0.05 * (grid["longitude"] - 354)
        vs += 0.01 * grid["depth"]
        with h5py.File(self.folder / "emc.nc", "w") as file:
            for name, values in axes.items():
                file.create_dataset(name, data=values).make_scale()
            file["depth"].attrs["units"] = "km"
            for name, values in {"vp": 2 * vs, "vs": vs, "rho": 2700 + 0 * vs, **replaced}.items():
                if values is not None:
                    file[name] = np.where(grid["depth"] < 0, 99999, values).astype("f4")
                    file[name].attrs["missing_value"] = np.float32(99999)
                    for k, axis in enumerate(order):
                        file[name].dims[k].attach_scale(file[axis])

    def write_ramp(self):
        """Ground that rises to the north by 1 in 5, from sea level at x = 300."""
        self.write("ramp.xyz", "x y z\n" + "".join(f"{x} {y} {(x - 300) / 5}\n"
                   for x in range(-200, 1401, 200) for y in range(-200, 1401, 400)))
        self.write("ramp.asc", "ncols 5\nnrows 9\nxllcenter -200\nyllcenter -200\ndx 400\ndy 200\n"
                   + "".join(5 * f"{(x - 300) / 5} " + "\n" for x in range(1400, -201, -200)))

    @needs_h5py
    def test_stations_sources_and_maps_follow_the_topography(self):
        self.write_ramp()
        flags = f"{SMALL} --format hdf5 --duration 1.5 --limit-band off".replace(
            "1200,1200,800", "1200,1200,1600").replace("a,700,600,0", "a,700,600,0;b,100,600,30")
        self.run_into("table", f"{flags} --topography ramp.xyz")
        with h5py.File(self.folder / "table/seismograms.h5") as file:
            np.testing.assert_allclose(file["position"][:, 2], [-80, 70], atol=1e-9)
        velocity = self.samples("table")
        self.assert_close(self.maps("table")["peak_velocity"][6, 7],
                          np.hypot(velocity[:, 0, 0], velocity[:, 0, 1]).max(), 1e-4)
        self.assertAlmostEqual(self.maps("table")["elevation"][6, 7], 80)
        # The source lies 400 m below a ground that is 20 m high.
        self.run_into("esri", f"{flags} --topography ramp.asc --source-depths sea-level".replace(
            "400,500,400", "400,500,380"))
        self.assert_close(self.samples("esri"), velocity, 1e-4)
        self.run_into("dry", f"{flags} --topography ramp.xyz --sea off")
        self.assertGreater(np.linalg.norm(self.samples("dry") - velocity),
                           0.01 * np.linalg.norm(velocity))
        self.run_into("table", "--resume --duration 1.6")
        self.write("ramp.xyz", (self.folder / "ramp.xyz").read_text().replace("20.0", "21.0"))
        self.assertIn("topography_hash", self.call("--resume --duration 2 --out table", 2))
        self.assertIn("depths count down from the ground",
                      self.call(f"{flags.replace(',30', ',-30')} --topography ramp.asc", 2))

    def test_slip_takes_the_rigidity_below_the_ground(self):
        self.write("one.srf", "1.0\nPOINTS 1\n7 46 3 0 90 1e10 0 0.5\n0 100 3 0 0 0 0\n0 200 0\n")
        self.write("deep.xyz", "lon lat z\n5 44 -2000\n5 48 -2000\n9 44 -2000\n9 48 -2000\n")
        self.call("--source one.srf --layers 0,3000,1500,2200;4000,6000,3500,2700 "
                  "--topography deep.xyz --max-frequency 0.1 --dry-run --out run")
        moment = self.summary("run")["results"]["total_moment"]["value"]
        self.assertAlmostEqual(moment / (1e6 * 2700 * 3500**2), 1, delta=1e-5)

    def test_a_networks_stations_lie_on_the_floor_of_a_layer_of_water(self):
        self.run_into("run", f"{EVENT} --stations {INPUTS}/STATIONS --max-frequency 0.05 "
                             "--layers 0,1500,0,1020;3000,6000,3500,2700 --absorber-cells 1 "
                             "--duration 1")
        self.assertEqual([float(row["z"]) for row in self.table("run/locations.csv")[1:]],
                         [3000, 3000, 3000, 3000, 3080, 3000])

    @needs_h5py
    def test_an_emc_model_is_placed_by_latitude_longitude_and_depth(self):
        # The moment of a metre of slip on a square kilometre tells the rigidity at its place.
        self.write("one.srf", "1.0\nPOINTS 1\n-5.5 46.4 8 0 90 1e10 0 0.5\n"
                              "0 100 3 0 0 0 0\n0 200 0\n")
        flags = "--source one.srf --model emc.nc --max-frequency 0.05 --dry-run --out run"
        usual = ("depth", "latitude", "longitude")
        for order, more in ((usual, ""), (usual[::-1], "--reference 46,-6")):
            self.write_emc_model(order)
            self.call(f"{flags} {more}")
            moment = self.summary("run")["results"]["total_moment"]["value"]
            self.assertAlmostEqual(moment / (1e6 * 2700 * 3185**2), 1, delta=1e-5)
        self.assertIn("known only from", self.call(f"{flags} --receivers a,300e3,0,0", 2))
        self.assertIn("needs a reference", self.call("--model emc.nc", 2))
        for replaced, words in (({"rho": None}, "no variable 'rho'"), ({"vs": -1}, "perturbation"),
                                ({"rho": 99999}, "has no value")):
            self.write_emc_model(usual, **replaced)
            self.assertIn(words, self.call("--model emc.nc --reference 46,-6 --dry-run", 2))


if __name__ == "__main__":
    unittest.main()
