// Ising spins on the host, and the text files that hold them: a row of 1 and -1 for each line of
// sites along x. numpy.loadtxt reads such a file, and numpy.savetxt or an editor can write one.
#pragma once

#include <ergodyn/core/hash.hpp>
#include <ergodyn/io/detail/table_reader.hpp>

namespace ergodyn {

/// The spins of one or more lattices of the same size.
struct IsingSpins {
  std::vector<Index> size{};  ///< the sides of a lattice, x first
  /// 1 for up and 0 for down, with x varying fastest, and one lattice after the other.
  std::vector<std::uint8_t> up{};

  /// The number of sites in one lattice.
  Index sites() const {
    Index product = 1;
    for (const Index side : size) product *= side;
    return product;
  }
  /// The number of lattices.
  Index lattices() const { return std::ssize(up) / sites(); }
  /// A hash of the spins, by which a run's parameters can identify them.
  std::string hash() const { return hex(detail::hash_words(0, 0, up.data(), up.size(), 1)); }
};

namespace detail::ising {

/// The sides that a comment such as "# size 64x64" states above the first row, or none.
inline std::vector<Index> stated_size(const TableReader& table) {
  for (const PreambleLine& line : table.preamble) {
    std::string text = lower_case(line.text);
    text.erase(0, text.find_first_not_of("#!%/\" \t"));
    if (!text.starts_with("size")) continue;
    text.erase(0, text.find_first_not_of(" \t=:,;", 4));
    replace_all(text, "×", "x");
    replace_all(text, " x ", "x");
    text.resize(std::min(text.size(), text.find_first_of(" \t,;\"")));
    if (!starts_like_number(text)) continue;
    std::vector<Index> size;
    for (const std::string_view side : split(text, 'x'))
      size.push_back(parse_count(table.where(line.number) + "a side", side));
    return size;
  }
  return {};
}

}  // namespace detail::ising

/// Reads spins from a text table whose cells are 1 or -1.
///
/// A row is a line of sites along x, and the rows follow y, then z, then t, and then any further
/// lattices. If the size is known, a row may instead be a single spin or a whole lattice.
/// @param size the sides that the lattices must have. If it is empty, they are those of a comment
///   such as `# size 8x8x8`, or else the table is one lattice, of its columns by its rows.
/// @throws InputError with the file, the line and the cause, if a value or the size is wrong
inline IsingSpins read_spins(const std::filesystem::path& file,
                             const std::vector<Index>& size = {}) {
  const std::string text = read_text(file);
  detail::TableReader table(file.string(), text, false);
  table.read_preamble([](const detail::PreambleLine&) { return false; },
                      [](const detail::Cells& row) {
                        const auto& cells = row.cells;
                        return 2 * std::count_if(cells.begin(), cells.end(),
                                                 detail::looks_numeric) >
                               std::ssize(cells);
                      });
  const Index width = std::ssize(table.first_row.cells);
  require(width > 0, table.file(),
          ": it has no spins; write rows of 1 and -1, with blanks between");
  const std::vector<Index> stated = detail::ising::stated_size(table);
  require(size.empty() || stated.empty() || size == stated, table.file(), ": it states the size ",
          join(stated, "x"), ", but the lattice is ", join(size, "x"));
  IsingSpins spins{size.empty() ? stated : size};
  const std::string shape = join(spins.size, "x");
  double sites = 1;
  for (const Index side : spins.size) sites *= static_cast<double>(std::max<Index>(side, 0));
  require(sites > 0 && sites < 0x1p62, table.file(), ": a lattice cannot have the size ", shape);
  table.require(shape.empty() || width == spins.size[0] || width == 1 || width == spins.sites(),
                "there are ", width, " spins here, but a row of a lattice of ", shape, " has ",
                shape.empty() ? 0 : spins.size[0]);

  Index last_line = 0;
  table.for_each_row([&](const detail::Cells& row) {
    table.require(std::ssize(row.cells) == width, "there are ", row.cells.size(),
                  " spins here, but ", width, " in the first row");
    for (std::size_t x = 0; x < row.cells.size(); ++x) {
      const double value = parse_number(table.numeric_cell(row, x)).value_or(0);
      table.require(std::abs(value) == 1, "value ", x + 1, " is '",
                    std::string_view(row.cells[x]).substr(0, 40), "'; a spin is 1 or -1");
      spins.up.push_back(value > 0 ? 1 : 0);
    }
    last_line = table.line_number();
  });
  const Index rows = std::ssize(spins.up) / width;
  if (shape.empty())
    spins.size = rows == 1 || width == 1 ? std::vector{rows * width} : std::vector{width, rows};
  require(std::ssize(spins.up) % spins.sites() == 0, table.where(last_line), "the spins end after ",
          rows, " rows, but a lattice of ", shape, " has ", spins.sites() / width);
  return spins;
}

/// Replaces a file, atomically, with spins in the form that read_spins takes. A blank line parts
/// the planes and the lattices. Throws a RunError if the write fails.
inline void write_spins(const std::filesystem::path& file, const IsingSpins& spins) {
  require(!spins.size.empty() && spins.sites() > 0 && std::ssize(spins.up) % spins.sites() == 0,
          spins.up.size(), " spins do not fill lattices of ", join(spins.size, "x"));
  const Index row = spins.size[0];
  const Index plane = spins.size.size() > 1 ? row * spins.size[1] : row;
  std::string text = concat("# size ", join(spins.size, "x"));
  text.reserve(3 * spins.up.size() + text.size());
  for (Index i = 0; i < std::ssize(spins.up); ++i) {
    if (i > 0 && i % plane == 0) text += '\n';
    text += i % row == 0 ? '\n' : ' ';
    text += spins.up[to_size(i)] != 0 ? " 1" : "-1";
  }
  write_text(file, text += '\n');
}

}  // namespace ergodyn
