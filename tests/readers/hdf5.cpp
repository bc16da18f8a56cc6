// Well-formed HDF5 files whose datasets are not what their readers need.
#include <ergodyn/models/cluster/files.hpp>
#include <ergodyn/models/md/detail/h5md.hpp>
#include <ergodyn/models/seismic/files/earth.hpp>
#include <ergodyn/run/hdf5_archive.hpp>

#include "../support/catch.hpp"
#include "../support/folder.hpp"

using namespace ergodyn;

namespace {

namespace hdf5 = detail::hdf5;
using Shape = hdf5::Dataset::Shape;

constexpr hsize_t countless = 1000000000000000000;

/// Adds or replaces a dataset. Without values, nothing is written to it.
void put(const std::filesystem::path& path, const std::string& name, const Shape& shape,
         const std::vector<double>& values = {}, hid_t type = H5T_NATIVE_DOUBLE) {
  const hdf5::Quiet quiet;
  const hdf5::Handle file =
      exists(path) ? hdf5::Handle(H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT), name)
                   : hdf5::create_file(path);
  H5Ldelete(file.id(), name.c_str(), H5P_DEFAULT);
  const auto data = hdf5::Dataset::create(file.id(), name, type, shape);
  if (!values.empty()) data.write(values.data());
}

}  // namespace

TEST_CASE("stars that an HDF5 file claims but does not hold are refused", "[io]") {
  const TemporaryFolder folder;
  const std::filesystem::path path = folder / "stars.h5";
  const auto with = [&](const auto&... dataset) {
    write_stars(path, {{{{{1, 0, 1}}, 1}, {{{1, 0, 2}}, 2}}});
    put(path, dataset...);
    return read_stars(path);
  };
  const std::vector<double> pair{3, 4};
  CHECK(with("radius", Shape{2}, pair).objects[1].radius == 4);
  for (const hsize_t count : {countless, hsize_t{200000000}, hsize_t{2}})
    CHECK_ERROR(InputError, "radial_velocity claims", with("radial_velocity", Shape{count}));
  CHECK_ERROR(InputError, "radius has the shape (1, 2)", with("radius", Shape{1, 2}, pair));
  CHECK_ERROR(InputError, "mass must hold plain numbers", with("mass", Shape{2}, pair, H5T_C_S1));
  CHECK_ERROR(InputError, "must be one number", with("tidal_radius", Shape{2}, pair));
  CHECK_ERROR(InputError, "must be one number", with("tidal_radius", Shape{0}));

  put(folder / "cosmic.h5", "CLUS_OBJ_DATA/block0_values", {countless / 8, 8});
  CHECK_ERROR(InputError, "block0_values claims 1e+18", read_stars(folder / "cosmic.h5"));
}

TEST_CASE("a grid of the ground must hold what it claims", "[io]") {
  const TemporaryFolder folder;
  const std::filesystem::path path = folder / "ground.h5";
  for (const char* axis : {"x", "y", "z"}) put(path, axis, {2}, {0, 1});
  for (const char* name : {"vp", "vs", "rho"}) put(path, name, {2, 2, 2}, std::vector(8, 2e3));
  CHECK(read_earth(path).rock_at({}).vs == 2e3);
  put(path, "vs", {2, 2, 2});
  CHECK_ERROR(InputError, "vs claims 8 numbers", read_earth(path));
  put(path, "vp", {8}, std::vector(8, 2e3));
  CHECK_ERROR(InputError, "vp has the shape (8)", read_earth(path));
  put(path, "z", {2}, {0, 1}, H5T_C_S1);
  CHECK_ERROR(InputError, "z must hold plain numbers", read_earth(path));
  put(path, "x", {countless});
  CHECK_ERROR(InputError, "x claims 1e+18", read_earth(path));
}

TEST_CASE("a trajectory in H5MD that claims too many frames is not gone on with", "[io]") {
  const TemporaryFolder folder;
  const std::filesystem::path path = folder / "a.h5md";
  const Atoms atoms{.positions = {{1, 2, 3}}, .step = 10};
  using detail::md::H5mdFile;
  const auto resume = [&] {
    return H5mdFile(path, atoms, H5mdFile::Mode::read).frames_through(10, [](const auto&...) {});
  };
  H5mdFile(path, atoms, H5mdFile::Mode::create).append(AtomsFrame::of(atoms));
  CHECK(resume().last_step == 10);
  const std::string group = "particles/trajectory/";
  constexpr hsize_t frames = countless / 10;
  for (const char* name : {"position/step", "position/time"}) put(path, group + name, {frames});
  for (const char* name : {"position/value", "velocity/value"})
    put(path, group + name, {frames, 1, 3});
  put(path, group + "box/edges/value", {frames, 3, 3});
  CHECK_ERROR(InputError, "claims 100000000000000000 frames", resume());
  put(path, group + "position/step", {1}, {}, H5T_C_S1);
  CHECK_ERROR(InputError, "step must hold plain numbers", resume());
}

TEST_CASE("a saved state must hold what it claims", "[io]") {
  const TemporaryFolder folder;
  const auto load = [&](const auto&... dataset) {
    put(folder / "state.h5", "list", dataset...);
    const hdf5::Handle file = hdf5::open_file(folder / "state.h5");
    std::vector<double> list;
    detail::Hdf5Archive(file.id(), detail::Hdf5Archive::Mode::load, {}).values("list", list);
    return list;
  };
  const std::vector<double> pair{3, 4};
  CHECK(load(Shape{2}, pair) == pair);
  CHECK_ERROR(InputError, "claims more than the file holds", load(Shape{countless}));
  CHECK_ERROR(InputError, "is 1 x 2", load(Shape{1, 2}, pair));
  CHECK_ERROR(InputError, "another type", load(Shape{2}, pair, H5T_NATIVE_INT64));
}
