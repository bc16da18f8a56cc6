// Checkpoints: one sealed HDF5 file, replaced by renaming, with the one before it kept.
// Needs the target ergodyn::hdf5. The format is in docs/reference/checkpoints.md.
#pragma once

#include <ergodyn/io/seal.hpp>
#include <ergodyn/io/text.hpp>
#include <ergodyn/run/folder.hpp>
#include <ergodyn/run/hdf5_archive.hpp>

#include <map>

namespace ergodyn::detail {

inline constexpr int checkpoint_version = 1;

/// What a checkpoint belongs to: the model's name and parameters, a `name = value` a line.
inline std::string identity_text(const std::string& model, const Json::Members& parameters) {
  std::string text = "model = " + Json(model).text() + '\n';
  for (const auto& [name, value] : parameters) text += concat(name, " = ", value.text(), '\n');
  return text;
}

/// Throws an InputError that names each parameter that differs.
inline void require_same_identity(const std::string& saved, const std::string& given) {
  std::map<std::string, std::pair<std::string, std::string>> values;
  for (const std::string* text : {&saved, &given}) {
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

inline void require_sound_checkpoint(const std::filesystem::path& path) {
  const std::string flaw = flaw_in_sealed(path);
  const std::filesystem::path previous = path.parent_path() / files::previous_checkpoint;
  require(flaw.empty(), "cannot resume from ", path.string(), ": ", flaw,
          path != previous && std::filesystem::exists(previous)
              ? ". Move it away to resume from the one before"
              : "");
}

/// `contents(archive)` serializes whatever the checkpoint holds.
template <class Contents>
void write_checkpoint(const std::filesystem::path& folder, const Communicator& ranks,
                      std::string identity, const Contents& contents) {
  const auto fill = [&](const std::filesystem::path& aside) {
    const hdf5::Quiet quiet;
    hdf5::Handle file;
    ranks.on_root([&] { file = hdf5::create_file(aside); });
    Hdf5Archive archive(file.id(), Hdf5Archive::Mode::save, ranks);
    int format = checkpoint_version;
    archive.value("format_version", format);
    archive.values("identity", identity);
    contents(archive);
    ranks.on_root([&] {
      file.close();
      seal(aside);
    });
  };
  const std::filesystem::path path = folder / files::checkpoint;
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

/// An empty `identity` accepts any.
template <class Contents>
void read_checkpoint(const std::filesystem::path& path, const Communicator& ranks,
                     const std::string& identity, const Contents& contents) {
  const hdf5::Quiet quiet;
  hdf5::Handle file;
  ranks.on_root([&] { require_sound_checkpoint(path); });
  try {
    ranks.on_root([&] { file = hdf5::open_file(path); });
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

inline Index checkpoint_step(const std::filesystem::path& path, const Communicator& ranks,
                             const std::string& identity = {}) {
  Index step = 0;
  read_checkpoint(path, ranks, identity,
                  [&](Archive& archive) { archive.value("run/step", step); });
  return step;
}

}  // namespace ergodyn::detail
