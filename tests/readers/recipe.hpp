// Builds an HDF5 file from a "recipe", a text with one line for each dataset. The tests damage the
// recipe and not the file: damaged bytes would only test the HDF5 library, while a damaged recipe
// gives a well-formed file with wrong contents, which tests our readers.
#pragma once

#include <ergodyn/io/detail/hdf5.hpp>

#include <fstream>
#include <numeric>
#include <sstream>

namespace recipe {

namespace hdf5 = ergodyn::detail::hdf5;

/// Adds the dataset of a line "NAME 2x3 VALUE ...". Values that start with ' are strings. If the
/// values do not fill the shape, the dataset is left unwritten.
inline void add_dataset(hid_t file, const std::string& line) {
  std::istringstream words(line);
  std::string name;
  std::string sides;
  words >> name >> sides;
  hdf5::Dataset::Shape shape;
  std::istringstream parts(sides);
  for (std::string side; std::getline(parts, side, 'x');)
    shape.push_back(std::strtoull(side.c_str(), nullptr, 10));

  constexpr std::size_t width = 8;
  std::vector<double> numbers;
  std::string texts;
  for (std::string word; words >> word;) {
    numbers.push_back(std::strtod(word.c_str(), nullptr));
    if (word[0] == '\'') texts += word.substr(1);
    if (!texts.empty()) texts.resize(numbers.size() * width);
  }
  const hdf5::Handle text(H5Tcopy(H5T_C_S1), name);
  hdf5::check(H5Tset_size(text.id(), width), name);
  const auto data =
      hdf5::Dataset::create(file, name, texts.empty() ? H5T_NATIVE_DOUBLE : text.id(), shape);
  const double room = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<double>{});
  if (numbers.empty() || room != static_cast<double>(numbers.size())) return;
  data.write(texts.empty() ? static_cast<const void*>(numbers.data()) : texts.data());
}

/// Writes the HDF5 file of the recipe in the file `lines`, and returns its path. Throws an
/// InputError if HDF5 cannot make such a file.
inline std::filesystem::path made_from(const std::filesystem::path& lines) {
  const hdf5::Quiet quiet;
  std::filesystem::path made = lines.parent_path() / "made.h5";
  std::filesystem::remove(made);
  try {
    const hdf5::Handle file = hdf5::create_file(made);
    std::ifstream stream(lines);
    for (std::string line; std::getline(stream, line);) add_dataset(file.id(), line);
  } catch (const ergodyn::RunError& error) {
    throw ergodyn::InputError(error.what());
  }
  return made;
}

}  // namespace recipe
