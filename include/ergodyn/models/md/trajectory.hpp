// Trajectory, a file of frames that can be resumed, and RecordedMd, which makes a molecular
// dynamics model write one as it runs. Needs the CMake target ergodyn::hdf5.
#pragma once

#include <ergodyn/io/detail/parallel_text.hpp>
#include <ergodyn/io/write_queue.hpp>
#include <ergodyn/models/md/detail/h5md.hpp>
#include <ergodyn/models/md/files.hpp>
#include <ergodyn/run/any_model.hpp>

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
    kept = KeptFrames{.bytes = file.tellg(), .last_step = whole_step, .layout = layout};
  }
  require(file.is_open() && !file.bad(), "it could not be read");
  return kept;
}

/// Whether a model's frames can be taken with `snapshot_later`. A class that redefines `snapshot`
/// must not be recorded by the `snapshot_later` that it inherits.
template <class Model>
concept HasSnapshotLater = requires {
  detail::of_one_class(&Model::snapshot, &Model::snapshot_later);
};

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
  /// @param start optionally, the run's initial state, against which its frame is checked too. Only
  ///   its step, its box and its first atom are read.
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
                    squared(difference(position, layout.position(AtomsFrame::of(*known), 0))) +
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
    require_atom_count(atoms.size());
    atoms.validate();
    append(atoms, AtomsFrame::of(atoms));
  }

  /// Appends a frame from a model's `snapshot_later`, and does not check its values. Of `constants`
  /// it reads only what a frame lacks, such as ids, types and masses; those must be valid, and for
  /// the same atoms. Throws as the other form does.
  void append(const Atoms& constants, const AtomsFrame& frame) {
    using namespace detail::md;
    require_atom_count(frame.size());
    if (h5md_) {
      h5md_->append(frame);
    } else if (text_) {
      TextWriter out(*text_, detail::write_blocks_in_parallel);
      (format_ == AtomsFormat::xyz ? write_xyz : write_dump)(out, constants, frame, layout_);
      out.flush();
    } else {
      Atoms atoms = constants;
      atoms.box = frame.box;
      atoms.positions.assign(frame.positions.begin(), frame.positions.end());
      atoms.velocities.assign(frame.velocities.begin(), frame.velocities.end());
      atoms.images.assign(frame.images.begin(), frame.images.end());
      atoms.step = frame.step;
      write_atoms(path_, atoms);
    }
    last_step_ = frame.step;
  }

  /// The step of the last frame, or nothing if there is no frame.
  std::optional<Index> last_step() const { return last_step_; }

  /// Waits until the frames are on the disk.
  void sync() const {
    if (h5md_ || text_) detail::File(path_, O_WRONLY).sync();
  }

 private:
  void require_atom_count(Index count) const {
    require(count == atom_count_, "a frame has ", count, " atoms, and its trajectory ",
            atom_count_);
  }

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
/// would have written it. Frames are written by a WriteQueue while the model goes on, and all are
/// in the file when `run`, or an `advance` outside a run, returns or throws.
///
/// If the model spans several ranks, all functions are collective, and rank 0 writes the file.
/// @tparam Model deduced: a reference for an lvalue, and an owned model for an rvalue. It needs
///   `step()` and `snapshot()`, which must give all atoms on rank 0. If the same class has
///   `snapshot_later()`, frames are taken with that, and the rest of a snapshot must not change.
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

  /// Advances the model, stopping to take each frame that is due, that of the present step
  /// included. Throws a RunError if a frame could not be written.
  void advance(Index steps) {
    require(steps >= 0, "steps is ", steps, "; it must not be negative");
    {
      const WriteQueue::Scope writing;
      write_if_due();
      for (const Index end = model().step() + steps; model().step() < end; write_if_due())
        model().advance(std::min(end - model().step(), every_ - model().step() % every_));
    }
    ranks_.on_root([&] { writes_.check(); });
  }

  /// Saves or loads the model. Saving first waits until the frames are on the disk, so that a
  /// checkpoint is never ahead of its trajectory.
  void serialize(Archive& archive) {
    if (archive.loading() && !start_) start_ = first_atom_of(model().snapshot());
    model().serialize(archive);
    if (archive.loading()) {
      writes_ = WriteQueue();
      output_.reset();
      return;
    }
    write_if_due();
    ranks_.on_root([&] {
      writes_.wait();
      output_->file->sync();
    });
  }

 private:
  using ModelWrapper<Model>::model;

  /// The open file and the constant data, which all write jobs use. Only rank 0 fills it.
  struct Output {
    std::optional<Trajectory> file;
    Atoms constants;  ///< the first snapshot, without its positions, velocities and image flags
    Index frame_bytes = 0;
  };

  static Atoms first_atom_of(const Atoms& atoms) {
    if (atoms.size() == 0) return {};
    return {.box = atoms.box,
            .positions = {atoms.positions[0]},
            .velocities = {atoms.velocity(0)},
            .images = {atoms.image(0)},
            .step = atoms.step};
  }

  void open_file() {
    ranks_ = model().describe().ranks;
    Atoms atoms = model().snapshot();
    const auto output = std::make_shared<Output>();
    std::optional<Index> kept;
    ranks_.on_root([&] {
      kept = output->file.emplace(path_, atoms, start_.has_value(), start_ ? &*start_ : nullptr)
                 .last_step();
      output->frame_bytes = atoms.size() * AtomsFrame::bytes_per_atom;
      atoms.positions = std::vector<Vector3>();
      atoms.velocities = std::vector<Vector3>();
      atoms.images = std::vector<Array<int, 3>>();
      output->constants = std::move(atoms);
    });
    last_step_ = ranks_.all_gather(kept.value_or(no_step))[0];
    output_ = output;
    start_.reset();
  }

  void write_if_due() {
    if (!output_) open_file();
    if (model().step() % every_ != 0 || model().step() == last_step_) return;
    WriteJob job{output_->frame_bytes};
    if constexpr (detail::md::HasSnapshotLater<std::remove_reference_t<Model>>) {
      job.write = [output = output_, frame = model().snapshot_later()] {
        output->file->append(output->constants, frame());
      };
    } else {
      job.write = [output = output_, atoms = model().snapshot()] { output->file->append(atoms); };
    }
    ranks_.on_root([&] { writes_.submit(std::move(job)); });
    last_step_ = model().step();
  }

  static constexpr Index no_step = -1;

  std::filesystem::path path_;
  Index every_;
  Communicator ranks_;
  /// The first atom of the initial state, from loading a checkpoint until the file is open.
  std::optional<Atoms> start_;
  std::shared_ptr<Output> output_;  ///< null until the file is open
  Index last_step_ = no_step;       ///< of the last frame that was taken
  WriteQueue writes_;
};

/// Deduces a reference for an lvalue model, and a value for an rvalue.
template <class Model>
RecordedMd(Model&&, std::filesystem::path, Index) -> RecordedMd<Model>;

}  // namespace ergodyn
