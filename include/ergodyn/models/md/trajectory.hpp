// Trajectory, a file of frames that can be resumed, and RecordedMd, which makes a molecular
// dynamics model write one as it runs. Needs the CMake target ergodyn::hdf5.
#pragma once

#include <ergodyn/models/md/detail/h5md.hpp>
#include <ergodyn/models/md/files.hpp>
#include <ergodyn/run/model_wrapper.hpp>

namespace ergodyn {

namespace detail::md {

/// The layout of a file whose columns are listed as `columns`, in the way of dump_columns or
/// xyz_columns. Throws an InputError unless the atoms have all that those columns need.
inline FrameLayout layout_with_columns(const std::string& columns, bool xyz, const Atoms& atoms) {
  const Words names = split(columns, xyz ? ':' : ' ');
  const auto has = [&](std::string_view name) {
    return std::find(names.begin(), names.end(), name) != names.end();
  };
  FrameLayout layout = FrameLayout::of(atoms);
  layout.wrapped = has(xyz ? "image" : "ix");
  layout.molecules = layout.molecules && has("mol");
  layout.elements = layout.elements && has("element");
  std::erase_if(layout.properties,
                [&](const std::string& name) { return !has(xyz ? name : dump_column(name)); });
  require(columns == (xyz ? xyz_columns(layout) : dump_columns(layout)),
          "this run cannot write its columns, ", columns.substr(0, 200));
  return layout;
}

/// Finds the complete frames up to the step of `now`, and calls `check` on each. The file must be
/// from write_dump or write_xyz; otherwise this throws an InputError.
inline KeptFrames frames_through(const std::filesystem::path& path, AtomsFormat format,
                                 const Atoms& now, const CheckFrame& check) {
  const Index atoms = now.size();
  const bool xyz = format == AtomsFormat::xyz;
  const std::size_t header_lines = xyz ? 2 : 9;
  std::ifstream file(path, std::ios::binary);
  KeptFrames kept{.layout = FrameLayout::of(now)};
  std::string line;
  const auto next = [&] { return std::getline(file, line) && !file.eof(); };
  while (true) {
    std::vector<std::string> header;
    while (header.size() < header_lines && next()) header.push_back(line);
    if (header.size() < header_lines || header[0].starts_with('\0'))
      break;  // a crash can leave zero bytes at the end
    const std::optional<double> step = parse_number(xyz ? xyz_keys(header[1])["step"] : header[1]);
    require(step && header[xyz ? 0 : 3] == concat(atoms), "it is not a trajectory of these atoms");
    if (*step > static_cast<double>(now.step) || !next()) break;
    const auto whole_step = whole_number("a frame's step", *step);
    const bool is_first = !kept.last_step;
    FrameLayout layout =
        is_first
            ? layout_with_columns(xyz ? xyz_keys(header[1])["properties"] : header.back(), xyz, now)
            : kept.layout;
    Words words;
    split_words(line, words);
    // The columns are those of write_xyz, which stores momenta, or of write_dump.
    constexpr std::size_t columns_read = 11;
    words.resize(columns_read);
    const auto number = [&](std::size_t k) { return parse_number(words[k]).value_or(0); };
    const auto vector = [&](std::size_t k) {
      return Vector3{number(k), number(k + 1), number(k + 2)};
    };
    const double momentum_factor = xyz_momentum_factor(now.units) * now.mass(now.type(0));
    check(layout, whole_step, vector(xyz ? 1 : 2),
          xyz ? times(1 / momentum_factor, vector(4)) : vector(layout.wrapped ? 8 : 5));
    if (xyz && is_first) layout.species.resize(to_size(now.type_count()));
    Index found = 0;
    do {
      if (xyz && is_first)
        layout.species[to_size(now.type(found) - 1)] = line.substr(0, line.find(' '));
    } while (++found < atoms && next());
    if (found < atoms) break;
    kept = {.bytes = file.tellg(), .last_step = whole_step, .layout = layout};
  }
  require(file.is_open() && !file.bad(), "it could not be read");
  return kept;
}

}  // namespace detail::md

/// A file to which frames of Atoms are appended, in the output_format of its name. A LAMMPS data
/// file holds one frame, so there each frame replaces the one before.
///
/// Positions are unwrapped, and the columns are those of the atoms with which the file is opened. A
/// resumed file keeps its columns, and its wrapped positions if it has such.
class Trajectory {
 public:
  /// Opens the file, and writes no frame yet.
  /// @param path the file, which is replaced unless `resume` is set
  /// @param atoms the present state of the run
  /// @param resume keeps the frames up to `atoms.step`, and drops later ones. If the file's frame
  ///   of that step is from another run, throws an InputError and keeps all frames.
  /// @param start optionally, the run's initial state, against which its frame is checked too
  Trajectory(std::filesystem::path path, const Atoms& atoms, bool resume = false,
             const Atoms* start = nullptr)
      : path_(std::move(path)), format_(output_format(path_)), atom_count_(atoms.size()) {
    using namespace detail::md;
    require_writable(atoms);
    layout_ = FrameLayout::of(atoms);
    resume = resume && std::filesystem::exists(path_) && std::filesystem::file_size(path_) > 0;
    const CheckFrame check = [&](const FrameLayout& layout, Index step, const Vector3& position,
                                 const Vector3& velocity) {
      for (const Atoms* known : {&atoms, start}) {
        // The tolerance allows for another backend, whose start differs in its last bits.
        require(known == nullptr || known->step != step ||
                    squared(difference(position, layout.position(*known, 0))) +
                            squared(difference(velocity, known->velocity(0))) <=
                        1e-18 * (squared(position) + squared(velocity)),
                "its frame of step ", step, " is that of another run");
      }
    };
    try {
      if (format_ == AtomsFormat::h5md) {
        open_h5md(atoms, resume ? check : nullptr);
      } else if (format_ != AtomsFormat::lammps_data) {
        const KeptFrames kept =
            resume ? frames_through(path_, format_, atoms, check) : KeptFrames{.layout = layout_};
        text_.emplace(path_, O_WRONLY | O_CREAT | O_APPEND).truncate(kept.bytes);
        last_step_ = kept.last_step;
        layout_ = kept.layout;
      }
    } catch (const InputError& error) {
      throw InputError(concat("cannot go on with ", path_.string(), ": ", error.what()));
    }
  }

  /// Appends a frame. Throws an InputError if the atoms are invalid, their number has changed
  /// or they lack a column of the file, and a RunError if writing fails.
  void append(const Atoms& atoms) {
    require(atoms.size() == atom_count_, "a frame has ", atoms.size(),
            " atoms, and its trajectory ", atom_count_);
    atoms.validate();
    if (h5md_) h5md_->append(atoms);
    if (text_) detail::md::write_frame(*text_, format_, atoms, layout_);
    if (format_ == AtomsFormat::lammps_data) write_atoms(path_, atoms);
    last_step_ = atoms.step;
  }

  /// The step of the last frame, or nothing if there is no frame.
  std::optional<Index> last_step() const { return last_step_; }

  /// Waits until the frames are on the disk.
  void sync() const {
    if (h5md_ || text_) detail::File(path_, O_WRONLY).sync();
  }

 private:
  /// Starts a new file, or if `check` is given, keeps the frames up to the step of `atoms`. HDF5
  /// cannot drop frames in a way that survives a kill, so the kept frames are copied to a new file,
  /// which then replaces the old one.
  void open_h5md(const Atoms& atoms, const detail::md::CheckFrame& check) {
    using detail::md::H5mdFile;
    std::optional<H5mdFile> old;
    detail::md::KeptFrames kept{.more = true, .layout = layout_};
    if (check != nullptr) {
      const bool was_interrupted = detail::md::repair_superblock(path_);
      kept = old.emplace(path_, atoms, H5mdFile::Mode::read, layout_)
                 .frames_through(atoms.step, check);
      kept.more = kept.more || was_interrupted;
    }
    if (kept.more) {
      detail::replace_file(path_, [&](const std::filesystem::path& temporary) {
        H5mdFile fresh(temporary, atoms, H5mdFile::Mode::create, kept.layout);
        fresh.flush();
        for (std::size_t frame = 0; frame < kept.count; ++frame) fresh.append_from(*old, frame);
      });
    }
    old.reset();
    h5md_.emplace(path_, atoms, H5mdFile::Mode::append);
    last_step_ = kept.last_step;
  }

  std::filesystem::path path_;
  AtomsFormat format_;
  Index atom_count_;
  detail::md::FrameLayout layout_;
  std::optional<detail::md::H5mdFile> h5md_;
  std::optional<detail::File> text_;
  std::optional<Index> last_step_;
};

/// Wraps a molecular dynamics model so that it writes a Trajectory as it advances. The wrapper is
/// Runnable, so pass it to `run` in place of the model.
///
/// The file is not touched until the run begins. After a resume, it ends up as an uninterrupted run
/// would have written it.
/// @tparam Model deduced: a reference for an lvalue, and an owned model for an rvalue. It needs
///   `step()` and `snapshot()`.
template <class Model>
class RecordedMd : public ModelWrapper<Model> {
 public:
  /// Writes a frame to `path` at step 0 and at each multiple of `every`. Throws an InputError if
  /// `every` is below 1, or the format cannot be written.
  RecordedMd(Model&& wrapped, std::filesystem::path path, Index every)
      : ModelWrapper<Model>(std::forward<Model>(wrapped)), path_(std::move(path)), every_(every) {
    output_format(path_);
    require(every > 0, "dump-every is ", every, "; it must be at least 1");
  }

  /// Advances the model, stopping to write each frame that is due.
  void advance(Index steps) {
    require(steps >= 0, "steps is ", steps, "; it must not be negative");
    write_if_due();
    for (const Index end = model().step() + steps; model().step() < end; write_if_due())
      model().advance(std::min(end - model().step(), every_ - model().step() % every_));
  }

  /// Saves or loads the model. Saving first flushes the frames to the disk, so that a checkpoint is
  /// never ahead of its trajectory.
  void serialize(Archive& archive) {
    if (archive.loading() && !start_) start_ = model().snapshot();
    model().serialize(archive);
    if (archive.loading()) return file_.reset();
    write_if_due();
    file_->sync();
  }

 private:
  using ModelWrapper<Model>::model;

  void write_if_due() {
    if (!file_)
      file_ = std::make_unique<Trajectory>(path_, model().snapshot(), start_.has_value(),
                                           start_ ? &*start_ : nullptr);
    start_.reset();
    if (model().step() % every_ == 0 && file_->last_step() != model().step())
      file_->append(model().snapshot());
  }

  std::filesystem::path path_;
  Index every_;
  /// The initial state, from loading a checkpoint until the file is open.
  std::optional<Atoms> start_;
  std::unique_ptr<Trajectory> file_;
};

/// Deduces a reference for an lvalue model, and a value for an rvalue.
template <class Model>
RecordedMd(Model&&, std::filesystem::path, Index) -> RecordedMd<Model>;

}  // namespace ergodyn
