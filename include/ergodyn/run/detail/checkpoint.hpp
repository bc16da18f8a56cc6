// Writes and reads checkpoint.h5: one HDF5 file with a checksum (io/seal.hpp), which is replaced
// atomically while the previous one is kept. It starts with a format version and an "identity", the
// text of the model's name and parameters, which a resumed run must match. The format is in
// docs/reference/checkpoints.md. Needs the target ergodyn::hdf5.
#pragma once

#include <ergodyn/run/detail/folder.hpp>
#include <ergodyn/run/hdf5_archive.hpp>

namespace ergodyn::detail {

inline constexpr int checkpoint_version = 1;

/// A checkpoint's identity: one line "name = value" for the model, and one for each parameter.
inline std::string identity_text(const Description& model) {
  std::string text = "model = " + Json(model.name).text() + '\n';
  for (const auto& [name, value] : model.parameters)
    text += concat(name, " = ", value.text(), '\n');
  return text;
}

/// Throws an InputError that names each parameter that differs, with its old and new values.
inline void require_same_identity(const std::string& saved, const std::string& current) {
  std::map<std::string, std::pair<std::string, std::string>> values;
  for (const std::string* text : {&saved, &current}) {
    for_each_line(*text, [&](std::size_t /*number*/, std::string_view line) {
      const std::size_t equals = std::min(line.find(" = "), line.size());
      auto& pair = values.try_emplace(std::string(line.substr(0, equals)), "not set", "not set")
                       .first->second;
      (text == &saved ? pair.first : pair.second) = line.substr(std::min(equals + 3, line.size()));
    });
  }
  const auto& models = values["model"];
  require(models.first == models.second, "it is of the model ", models.first, ", not ",
          models.second);
  std::vector<std::string> changes;
  for (const auto& [name, pair] : values) {
    if (pair.first != pair.second)
      changes.push_back(concat(name, " was ", pair.first.substr(0, 80), " and is now ",
                               pair.second.substr(0, 80)));
  }
  require(changes.empty(), "a resumed run must keep its parameters, but ", join(changes, "; "));
}

/// Writes the folder's checkpoint, whose entries `contents(archive)` supplies. Collective. Throws a
/// RunError on every rank if that fails, and leaves the earlier checkpoint in place.
template <class Contents>
void write_checkpoint(const fs::path& folder, const Communicator& ranks, std::string identity,
                      const Contents& contents) {
  const auto fill = [&](const fs::path& temporary) {
    const hdf5::Quiet quiet;
    hdf5::Handle file;
    ranks.on_root([&] { file = hdf5::create_file(temporary); });
    Hdf5Archive archive(file.id(), Hdf5Archive::Mode::save, ranks);
    int format = checkpoint_version;
    archive.value("format_version", format);
    archive.values("identity", identity);
    contents(archive);
    ranks.on_root([&] {
      file.close();
      append_checksum(temporary);
    });
  };
  const fs::path path = folder / files::checkpoint;
  try {
    // `fill` fails on all ranks or none, so they all reach the end of `agree` together.
    ranks.agree([&] {
      ranks.is_root() ? replace_file(path, fill, folder / files::previous_checkpoint) : fill({});
    });
  } catch (const RunError& error) {
    throw RunError(concat("the checkpoint ", path.string(),
                          " was not written, and any earlier one stands: ", error.what()));
  }
}

/// Checks a checkpoint's checksum, version and identity, and calls `contents(archive)` to load it.
/// An empty `identity` accepts any. Collective. Throws an InputError if a check fails.
template <class Contents>
void read_checkpoint(const fs::path& path, const Communicator& ranks, const std::string& identity,
                     const Contents& contents) {
  const hdf5::Quiet quiet;
  hdf5::Handle file;
  try {
    ranks.on_root([&] {
      const std::string damage = checksum_error(path);
      const fs::path previous = path.parent_path() / files::previous_checkpoint;
      const bool has_previous = path != previous && fs::exists(previous);
      require(damage.empty(), damage,
              has_previous ? ". Move it away to resume from the one before" : "");
      file = hdf5::open_file(path);
    });
    Hdf5Archive archive(file.id(), Hdf5Archive::Mode::load, ranks);
    int format = 0;
    archive.value("format_version", format);
    require(format == checkpoint_version, "its format is version ", format,
            ", and this ergodyn reads version ", checkpoint_version);
    std::string saved;
    archive.values("identity", saved);
    if (!identity.empty()) require_same_identity(saved, identity);
    contents(archive);
  } catch (const InputError& error) {
    throw InputError(concat("cannot resume from ", path.string(), ": ", error.what()));
  }
}

/// The step of a checkpoint, after read_checkpoint's checks; the state is not loaded.
inline Index checkpoint_step(const fs::path& path, const Communicator& ranks,
                             const std::string& identity = {}) {
  Index step = 0;
  read_checkpoint(path, ranks, identity,
                  [&](Archive& archive) { archive.value("run/step", step); });
  return step;
}

}  // namespace ergodyn::detail
