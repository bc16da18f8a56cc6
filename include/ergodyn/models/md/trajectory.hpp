// A file of frames, and a model that writes one as it runs. Needs the target ergodyn::hdf5.
#pragma once

#include <ergodyn/models/md/detail/h5md.hpp>
#include <ergodyn/models/md/files.hpp>
#include <ergodyn/run/model.hpp>

namespace ergodyn {
namespace detail::md {

struct KeptFrames {
  Index bytes = 0;
  std::optional<Index> last_step{};
};

/// The whole frames up to the step of `now`, in a text trajectory that was written here.
inline KeptFrames frames_through(const std::filesystem::path& path, AtomsFormat format,
                                 const Atoms& now, const CheckFrame& check) {
  const Index atoms = now.size();
  const bool xyz = format == AtomsFormat::xyz;
  std::ifstream file(path, std::ios::binary);
  KeptFrames kept;
  std::string line;
  const auto next = [&] { return std::getline(file, line) && !file.eof(); };
  while (true) {
    std::vector<std::string> head;
    while (head.size() < (xyz ? 2U : 9U) && next()) head.push_back(line);
    if (head.size() < (xyz ? 2U : 9U) || head[0].starts_with('\0'))
      break;  // a crash can leave zeros
    const std::optional<double> step = parse_number(xyz ? xyz_keys(head[1])["step"] : head[1]);
    require(step && head[xyz ? 0 : 3] == concat(atoms), "it is not a trajectory of these atoms");
    if (step.value_or(0) > static_cast<double>(now.step)) break;
    if (!next()) break;
    Words words;
    split_words(line, words);
    words.resize(11);
    const auto vector = [&](std::size_t first) {
      return Vector3{parse_number(words[first]).value_or(0),
                     parse_number(words[first + 1]).value_or(0),
                     parse_number(words[first + 2]).value_or(0)};
    };
    const auto whole_step = whole_number("a frame's step", step.value_or(0));
    check(whole_step, vector(xyz ? 1 : 2),
          xyz ? times(1 / now.mass(now.type(0)), vector(4)) : vector(8));
    Index found = 1;
    while (found < atoms && next()) ++found;
    if (found < atoms) break;
    kept = {file.tellg(), whole_step};
  }
  require(file.is_open() && !file.bad(), "it could not be read");
  return kept;
}

/// Throws a RunError unless the file could grow by so much. One that HDF5 has failed to extend
/// cannot be opened again, and all its frames are lost.
inline void require_room_in(const std::filesystem::path& path, Index bytes) {
  const std::uintmax_t size = std::filesystem::file_size(path);
  const int file = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  const int error = ::posix_fallocate(file, static_cast<off_t>(size), bytes);
  ::close(file);
  std::filesystem::resize_file(path, size);
  if (error == ENOSPC || error == EDQUOT || error == EFBIG)
    throw RunError(concat("cannot write ", path.string(), ": ", std::strerror(error)));
}

/// A kill in the middle of a write leaves a file that is longer or shorter than its superblock
/// says, and HDF5 then refuses all or part of it. This corrects the superblock of an H5MD file that
/// was written here, and returns whether it had to.
inline bool mend_length(const std::filesystem::path& path) {
  constexpr std::string_view version_0("\x89HDF\r\n\x1a\n\0", 9);
  constexpr std::size_t length_at = 40;  // little-endian, in the HDF5 File Format Specification
  const File file(path, O_RDWR);
  const std::string head = file.read({0, 1 << 16});
  if (!head.starts_with(version_0) || head.find("ergodyn") == std::string::npos) return false;
  std::string length;
  for (int byte = 0; byte < 8; ++byte) length += static_cast<char>(file.size() >> (8 * byte));
  if (head.compare(length_at, 8, length) == 0) return false;
  file.write_at(length_at, length);
  return true;
}

}  // namespace detail::md

/// The format is that of the name. A data file holds one frame, so each replaces the one before.
class Trajectory {
 public:
  /// Replaces the file; or with `resume`, keeps its frames up to the step of `atoms`. It then
  /// throws an InputError, having changed nothing, if a frame contradicts them or the run's
  /// `start`.
  Trajectory(std::filesystem::path path, const Atoms& atoms, bool resume = false,
             const Atoms* start = nullptr)
      : path_(std::move(path)), format_(format_named(path_)), atoms_(atoms.size()) {
    using namespace detail::md;
    atoms.validate();
    resume = resume && std::filesystem::exists(path_) && std::filesystem::file_size(path_) > 0;
    const CheckFrame check = [&](Index step, const Vector3& position, const Vector3& velocity) {
      for (const Atoms* known : {&atoms, start}) {
        // Another backend makes a start that differs in its last bits.
        require(known == nullptr || known->step != step ||
                    squared(difference(position, known->positions[0])) +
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
            resume ? frames_through(path_, format_, atoms, check) : KeptFrames{};
        text_.emplace(path_, O_WRONLY | O_CREAT | O_APPEND).truncate(kept.bytes);
        last_step_ = kept.last_step;
      }
    } catch (const InputError& error) {
      throw InputError(concat("cannot go on with ", path_.string(), ": ", error.what()));
    }
  }

  void append(const Atoms& atoms) {
    require(atoms.size() == atoms_, "a frame has ", atoms.size(), " atoms, and its trajectory ",
            atoms_);
    atoms.validate();
    if (h5md_) {
      require_room_for_frame(path_);
      h5md_->append(atoms);
    }
    if (text_) detail::md::write_frame(*text_, format_, atoms);
    if (format_ == AtomsFormat::lammps_data) write_atoms(path_, atoms);
    last_step_ = atoms.step;
  }

  std::optional<Index> last_step() const { return last_step_; }

  /// Waits until the frames are on the disk.
  void sync() const {
    if (h5md_ || text_) detail::File(path_, O_WRONLY).sync();
  }

 private:
  void require_room_for_frame(const std::filesystem::path& path) const {
    detail::md::require_room_in(path, 64 * atoms_ + 65536);  // with HDF5's own tables
  }

  /// With a check, it keeps the frames up to the step of `atoms`. HDF5 cannot drop frames in a way
  /// that survives a kill, so the others are copied to a new file, which then replaces the old.
  void open_h5md(const Atoms& atoms, const detail::md::CheckFrame& check) {
    using detail::md::H5mdFile;
    std::optional<H5mdFile> old;
    H5mdFile::Frames kept{.more = true};
    if (check != nullptr) {
      const bool torn = detail::md::mend_length(path_);
      kept = old.emplace(path_, atoms, H5mdFile::Mode::read).frames_through(atoms.step, check);
      kept.more = kept.more || torn;
    }
    if (kept.more) {
      detail::replace_file(path_, [&](const std::filesystem::path& aside) {
        H5mdFile fresh(aside, atoms, H5mdFile::Mode::create);
        fresh.flush();
        for (std::size_t frame = 0; frame < kept.count; ++frame) {
          require_room_for_frame(aside);
          fresh.append_from(*old, frame);
        }
      });
    }
    old.reset();
    h5md_.emplace(path_, atoms, H5mdFile::Mode::append);
    last_step_ = kept.last_step;
  }

  std::filesystem::path path_;
  AtomsFormat format_;
  Index atoms_;
  std::optional<detail::md::H5mdFile> h5md_;
  std::optional<detail::File> text_;
  std::optional<Index> last_step_;
};

/// A model of atoms that also writes a frame at step 0 and every so many steps. Given an lvalue it
/// refers to the model, and given an rvalue it owns it. The file is not touched until the run
/// begins, and after a resume it is what an unbroken run would have written.
template <class Model>
class RecordedMd {
 public:
  RecordedMd(Model&& model, std::filesystem::path path, Index every)
      : model_(std::forward<Model>(model)), path_(std::move(path)), every_(every) {
    format_named(path_);
    require(every > 0, "dump-every is ", every, "; it must be at least 1");
  }

  void advance(Index steps) {
    require(steps >= 0, "steps is ", steps, "; it must not be negative");
    write_if_due();
    for (const Index end = model_.step() + steps; model_.step() < end; write_if_due())
      model_.advance(std::min(end - model_.step(), every_ - model_.step() % every_));
  }

  void serialize(Archive& archive) {
    if (archive.loading() && !start_) start_ = model_.snapshot();
    model_.serialize(archive);
    if (archive.loading()) return file_.reset();
    write_if_due();
    file_->sync();
  }

  std::vector<Observable> observe() { return model_.observe(); }
  Description describe() { return model_.describe(); }
  std::vector<Field> fields() { return model_.fields(); }

 private:
  void write_if_due() {
    if (!file_)
      file_ = std::make_unique<Trajectory>(path_, model_.snapshot(), start_.has_value(),
                                           start_ ? &*start_ : nullptr);
    start_.reset();
    if (model_.step() % every_ == 0 && file_->last_step() != model_.step())
      file_->append(model_.snapshot());
  }

  Model model_;
  std::filesystem::path path_;
  Index every_;
  std::optional<Atoms> start_;  ///< from a checkpoint's loading until the file is open
  std::unique_ptr<Trajectory> file_;
};

template <class Model>
RecordedMd(Model&&, std::filesystem::path, Index) -> RecordedMd<Model>;

}  // namespace ergodyn
