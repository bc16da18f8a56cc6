// RecordedMd writes its frames in the background. Its files must be those of plain snapshots, be
// complete whenever the caller can look, and never lag behind a checkpoint.
#include <ergodyn/md.hpp>
#include <ergodyn/models/md/trajectory.hpp>
#include <ergodyn/run/detail/checkpoint.hpp>

#include "../support/drifting_atoms.hpp"
#include "../support/folder.hpp"
#include "../support/run.hpp"
#include "../support/spaces.hpp"

using namespace ergodyn;

namespace {

std::vector<double> h5md_values(const std::filesystem::path& path, const std::string& element) {
  namespace hdf5 = detail::hdf5;
  const hdf5::Quiet quiet;
  const hdf5::Handle file = hdf5::open_file(path);
  const auto data =
      hdf5::open_numbers(file.id(), "particles/trajectory/" + element, H5T_NATIVE_DOUBLE);
  std::vector<double> values(static_cast<std::size_t>(hdf5::count_of(data)));
  data.read(values.data());
  return values;
}

}  // namespace

TEST_CASE("a recorded model's file is that of its snapshots, once advance returns", "[md]") {
  const TemporaryFolder folder;
  for (const std::string name : {"a.dump", "a.xyz", "a.data", "a.h5md"}) {
    INFO(name);
    // The atoms fill several blocks of text, or two unequal chunks of H5MD.
    const Index side = name == "a.h5md" ? 21 : 9;
    const PairParameters<> parameters{.surroundings = {Dynamics::npt, 1.5, 2}};
    Md<Fastest, Integrator<Scheme>> plain({}, parameters, LennardJones{},
                                          Crystal{{side, side, side}});
    Md<Fastest, Integrator<Scheme>> model({}, parameters, LennardJones{},
                                          Crystal{{side, side, side}});
    STATIC_REQUIRE(detail::md::HasSnapshotLater<decltype(model)>);
    RecordedMd recorded(model, folder / name, 3);
    std::string text;
    std::vector<double> positions;
    std::vector<double> velocities;
    for (int frame = 0; frame < 5; ++frame) {
      plain.advance(frame == 0 ? 0 : 3);
      const Atoms atoms = plain.snapshot();
      for (Index i = 0; i < atoms.size(); ++i) {
        for (int axis = 0; axis < 3; ++axis) {
          positions.push_back(detail::md::unwrapped_position(atoms, i)[axis]);
          velocities.push_back(atoms.velocity(i)[axis]);
        }
      }
      if (name == "a.h5md") continue;
      write_atoms(folder / ("one-" + name), atoms);
      if (name == "a.data") text.clear();
      text += folder.read("one-" + name);
    }
    recorded.advance(12);
    if (name == "a.h5md") {
      CHECK((h5md_values(folder / name, "position/value") == positions));
      CHECK((h5md_values(folder / name, "velocity/value") == velocities));
    } else {
      CHECK((folder.read(name) == text));
    }
  }
}

TEST_CASE("a pending frame keeps its step's state while the model goes on", "[md]") {
  Md<Fastest, Integrator<Scheme>> model({}, {}, LennardJones{}, Crystal{{5, 5, 5}});
  std::vector<std::pair<Atoms, PendingFrame>> taken;
  for (int frame = 0; frame < 3; ++frame) {
    model.advance(10);
    taken.emplace_back(model.snapshot(), model.snapshot_later());
  }
  for (const auto& [atoms, pending] : taken) {
    const AtomsFrame frame = pending();
    CHECK((frame.step == atoms.step && frame.time == atoms.time));
    REQUIRE(frame.size() == atoms.size());
    CHECK(std::memcmp(frame.positions.data(), atoms.positions.data(),
                      frame.positions.size_bytes()) == 0);
    CHECK(std::memcmp(frame.images.data(), atoms.images.data(), frame.images.size_bytes()) == 0);
  }
  const Vector3* const memory = taken[1].second().positions.data();
  taken[1].second = nullptr;
  CHECK(model.snapshot_later()().positions.data() == memory);
}

TEST_CASE("no checkpoint follows a frame that could not be written", "[md]") {
  for (const char* name : {"a.dump", "a.h5md"}) {
    const TemporaryFolder folder;
    const RunOptions options{.steps = 50,
                             .measure_every = 1,
                             .out = folder / "run",
                             .if_exists = IfExists::resume,
                             .checkpoint_every = 1e-9};
    RecordedMd spoilt(DriftingAtoms{.unwritable_at = 30}, folder / name, 10);
    CHECK_ERROR(InputError, "a frame has 1 atoms", run_model(spoilt, options));
    CHECK(detail::checkpoint_step(folder / "run/checkpoint.h5", {}) == 29);
    RecordedMd resumed(DriftingAtoms{}, folder / name, 10);
    run_model(resumed, options);
    if (output_format(name) == AtomsFormat::h5md) {
      CHECK(h5md_values(folder / name, "position/step") ==
            std::vector<double>{0, 10, 20, 30, 40, 50});
    } else {
      CHECK(read_atoms(folder / name, {.frame = 3}).step == 30);
    }
  }
}

TEST_CASE("the frames before an instability are in the file when it is thrown", "[md]") {
  const TemporaryFolder folder;
  WriteQueue other;
  for (const bool in_a_run : {true, false}) {
    RecordedMd recorded(DriftingAtoms{.unstable_at = 2}, folder / "a.dump", 1);
    // This holds up the frames until well after the error.
    other.submit({0, [] { std::this_thread::sleep_for(std::chrono::milliseconds(50)); }});
    CHECK_ERROR(UnstableRun, "it blew up",
                in_a_run ? void(run_model(recorded, {.steps = 5})) : recorded.advance(5));
    CHECK(read_atoms(folder / "a.dump").step == 1);
  }
}
