// Parses the one-dimensional velocity models of other programs, for read_earth: TauP's .nd and
// .tvel, and model96 of Herrmann's Computer Programs in Seismology. All are in km, km/s and g/cm³.
#pragma once

#include <ergodyn/io/detail/table_reader.hpp>
#include <ergodyn/models/seismic/detail/naming_file.hpp>
#include <ergodyn/models/seismic/gradient.hpp>

#include <array>
#include <span>

namespace ergodyn::detail::seismic {

/// The numbers of a row, whose columns are called `names`.
inline std::vector<double> numbers_in(TableReader& reader, const Cells& row,
                                      std::span<const char* const> names) {
  std::vector<double> numbers;
  for (std::size_t k = 0; k < row.cells.size(); ++k) {
    numbers.push_back(parse_number(reader.numeric_cell(row, k)).value_or(NAN));
    reader.require(std::isfinite(numbers.back()), names[k], " is '", row[k].substr(0, 40),
                   "', which is not a finite number");
  }
  return numbers;
}

/// Whether a line begins with three numbers, as a row does and a title does not.
inline bool begins_with_numbers(const Cells& line) {
  return looks_numeric(line[0]) && looks_numeric(line[1]) && looks_numeric(line[2]);
}

/// The material of a row that has Vp, Vs, the density and perhaps Qp and Qs after its first number.
/// A Q of 0 means no attenuation.
inline Rock rock_in(const TableReader& reader, const std::vector<double>& row) {
  reader.require(row[1] < Rock::min_si_value && row[3] < Rock::min_si_value, "Vp is ", row[1],
                 " and the density ", row[3], "; this format has km, km/s and g/cm^3");
  Rock rock{1000 * row[1], 1000 * row[2], 1000 * row[3]};
  if (row.size() > 4 && row[4] != 0) rock.qp = row[4];
  if (row.size() > 4 && row[5] != 0) rock.qs = row[5];
  if (rock.vs == 0) rock.qs = rock.qp;
  reader.require(rock.problem().empty(), rock.problem());
  return rock;
}

/// Reads either of TauP's formats. A row has a depth, Vp, Vs, the density, and perhaps Qp and Qs. A
/// .tvel file has two titles above its rows, and an .nd file may name a discontinuity on a line
/// between them.
inline Earth read_taup(const std::string& file, std::string_view text) {
  constexpr std::array names{"the depth", "Vp", "Vs", "the density", "Qp", "Qs"};
  TableReader reader(file, text, false);
  reader.read_preamble([](const PreambleLine&) { return false; }, begins_with_numbers);
  std::vector<DepthSample> samples;
  reader.for_each_row([&](const Cells& row) {
    if (!row.has_number()) return;
    const std::size_t count = row.cells.size();
    reader.require(count == 4 || count == 6, "it has ", count,
                   " values; a row needs the depth, Vp, Vs and the density, and both or neither of "
                   "Qp and Qs");
    reader.require(count == reader.first_row.cells.size(), "it has ", count,
                   " values, and the first row has ", reader.first_row.cells.size());
    const std::vector<double> numbers = numbers_in(reader, row, names);
    reader.require(!samples.empty() || numbers[0] <= 0, "the first depth is ", numbers[0],
                   " km; the model must begin at the surface");
    samples.push_back({1000 * numbers[0], rock_in(reader, numbers)});
  });
  require(samples.size() > 1, file, ": it needs two or more rows of depth, Vp, Vs and density");
  return naming_file(file, [&] { return graded_earth(samples); });
}

/// Whether a text has the header of model96: a line that begins with MODEL, and two lines below it
/// the kind of isotropy.
inline bool is_model96(std::string_view text) {
  const std::string head = lower_case(text.substr(0, 2000));
  bool begun = false;
  for (Lines lines("", head); lines.next();) {
    const std::string first = Cells(lines.line(), detect_separator(lines.line()))[0];
    if (begun && is_one_of(first, {"isotropic", "anisotropic", "transverse"})) return true;
    begun = begun || first.starts_with("model");
  }
  return false;
}

/// Reads model96. Twelve lines of header are followed by a row for each layer, and the last row is
/// the half space.
inline Earth read_model96(const std::string& file, std::string_view text) {
  constexpr std::array names{"H", "VP", "VS", "RHO", "QP", "QS", "ETAP", "ETAS", "FREFP", "FREFS"};
  TableReader reader(file, text, false);
  // The title and four lines of the header are free text, which may begin with numbers.
  reader.read_preamble([](const PreambleLine&) { return false; },
                       [&](const Cells& line) {
                         return reader.line_number() > 12 ? looks_numeric(line[0])
                                                          : line.cells.size() == names.size() &&
                                                                begins_with_numbers(line);
                       });
  for (const std::string wanted : {"isotropic", "kgs", "1-d", "constant"}) {
    const auto states = [&](const PreambleLine& line) {
      return lower_case(line.cells[0].substr(0, line.cells[0].find(' '))) == wanted;
    };
    require(std::any_of(reader.preamble.begin(), reader.preamble.end(), states), file,
            ": its header does not say '", wanted,
            "'; a model96 file must be ISOTROPIC, KGS, 1-D and CONSTANT VELOCITY");
  }
  std::vector<Layer> layers;
  double depth = 0;
  double above_datum = 0;
  reader.for_each_row([&](const Cells& cells) {
    reader.require(cells.cells.size() == names.size(), "it has ", cells.cells.size(),
                   " values; a layer needs ", join(names, " "));
    std::vector<double> row = numbers_in(reader, cells, names);
    for (std::size_t wave = 0; wave < 2; ++wave) {
      double& q = row[4 + wave];
      if (q == 0) continue;
      if (q <= 1) q = 1 / q;  // the format takes Q or 1/Q
      reader.require(row[6 + wave] == 0, names[6 + wave], " is ", row[6 + wave],
                     ", so Q depends on frequency; only a constant Q can be simulated");
      // The dispersion of constant Q, from the layer's reference frequency to 1 Hz.
      if (row[8 + wave] > 0) row[1 + wave] *= 1 - std::log(row[8 + wave]) / (math::pi * q);
    }
    if (!layers.empty() && layers.back().top == depth) layers.pop_back();  // it had no thickness
    layers.push_back({depth, rock_in(reader, row)});
    // A negative thickness marks a layer above the depth 0.
    depth += 1000 * std::abs(row[0]);
    above_datum += 1000 * std::max(-row[0], 0.0);
    reader.require(depth < 1e9, "the layers are thicker than any planet");
  });
  for (Layer& layer : layers) layer.top -= above_datum;
  return naming_file(file, [&] { return Earth::layered(layers); });
}

}  // namespace ergodyn::detail::seismic
