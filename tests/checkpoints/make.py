"""Stores a small run of each model, for test_checkpoints.py: make.py BUILD FOLDER [MODEL ...]."""
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

# A case, and the flags with which it goes on. No flag may name a file: its path would be stored.
CASES = {
    "hmf": ("--particles 50 --replicas 2 --steps 40 --measure-every 4", "--steps 60"),
    "hmf-study": ("scan --energy 0.5,0.6 --m0 1 --particles 50 --seeds 2 --time 20 "
                  "--measure-every 1", "--seeds 3"),
    "ising": ("--size 70x6 --start hot --replicas 2 --warmup 5 --sweeps 35 --measure-every 4",
              "--sweeps 60"),
    "su2": ("--size 4x2x2x4 --warmup 2 --sweeps 8", "--sweeps 12"),
    "su3": ("--size 4x2x2x4 --start hot --algorithm hmc --warmup 4 --sweeps 6", "--sweeps 12"),
    "md": ("--cells 3 --cutoff 1.5 --ensemble npt --pressure 2 --rdf-every 5 --rdf-bins 20 "
           "--steps 40 --measure-every 4", "--steps 60"),
    "seismic": ("--origin 0,0,0 --size 400,400,400 --spacing 100 --absorber cpml "
                "--absorber-cells 1 --layers 0,3000,1500,2200,60,30 --moment 1e15 "
                "--fault 100,100,100,200,200,37,65,30 --pulse-width 0.15 --low-pass 3 "
                "--decimate 4 --duration 1 --measure-every 10", "--duration 1.5"),
    "cluster": ("--model king --stars 200 --imf kroupa --max-mass 10 --binaries 0.2 "
                "--star-radius 1e-5 --mass-loss 0.05 --encounter-steps 50 --random lfsr113 "
                "--steps 10 --measure-every 5", "--steps 20"),
    "dendrite": ("--size 24x16 --dx 0.8 --diffusivity 2 --seed-radius 5 --noise 1e-4 --time 2 "
                 "--measure-every 10", "--time 4"),
    "fclse": ("--atoms B --order 1 --block 64 --jastrow-points 2048 --points 2048 "
              "--fresh-points 1024 --measure-every 20", "--fresh-points 4096"),
}
# Runs that leave to their defaults the flags whose defaults have changed since format 1.
CASES |= {
    "ising.defaults": ("--size 8x8 --measure-every 20000", "--sweeps 130000"),
    "md.defaults": ("--cells 2 --sigma 1.05 --epsilon 0.8 --ensemble nvt --measure-every 200",
                    "--steps 1200"),
    "seismic.defaults": ("--origin 0,0,0 --size 2000,2000,2000 --spacing 500 --absorber-cells 1 "
                         "--tensors 900,900,900,0,0,0,1e15,0,0 --pulse-width 0.1 --decimate 40 "
                         "--measure-every 100", "--duration 15"),
    "dendrite.defaults": ("--size 24x16 --dx 0.8 --measure-every 2000", "--time 600"),
}
NEEDED = {"checkpoint.h5", "resume.toml", ".files", "series.csv", "events.csv", "centre.csv"}
UNDER_WAY = "scan --energy 0.5,0.6 --m0 1 --particles 50 --time 200 --measure-every 100"


def run(build, folder, model, flags):
    subprocess.run([build / "bin" / f"ergodyn-{model}", *shlex.split(flags), "--quiet",
                    "--out", folder], check=True)


def prune(folder):
    for path in list(folder.rglob("*")):
        if path.is_file() and path.name not in NEEDED:
            path.unlink()


def store_under_way(build, folder):
    """A study holds particles only in the middle of a run. Its table at the end is kept too."""
    run(build, folder, "hmf-study", UNDER_WAY)
    table = (folder / "runs.csv").read_bytes()
    shutil.rmtree(folder)
    run(build, folder, "hmf-study", f"{UNDER_WAY} --max-wall 1e-9")
    prune(folder)
    (folder / "finished.csv").write_bytes(table)


def store(build, folder, name):
    case, onward = CASES[name]
    model = name.split(".")[0]
    run(build, folder, model, case)
    summary = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    prune(folder)
    means = {name: result["value"] for name, result in summary["results"].items()
             if "error" in result}
    saved = {"program": f"ergodyn-{model}", "onward": onward, "step": summary["step"],
             "state_hash": summary["state_hash"], "means": means}
    (folder / "saved.json").write_text(json.dumps(saved, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for name in sys.argv[3:] or CASES:
        store(Path(sys.argv[1]), Path(sys.argv[2], name), name)
        if name == "hmf-study":
            store_under_way(Path(sys.argv[1]), Path(sys.argv[2], "hmf-study-under-way"))
