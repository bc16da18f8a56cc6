// Measures an ensemble that is stored in gauge files. GaugeEnsemble checks the files' headers and
// puts them in order, and StoredGauge presents them to the run loop as the steps of a Markov chain.
#pragma once

#include <ergodyn/engines/gauge/reader.hpp>
#include <ergodyn/io/csv.hpp>
#include <ergodyn/run/model_wrapper.hpp>

#include <set>

namespace ergodyn {

/// The files of one ensemble, in the order of their Markov chain.
class GaugeEnsemble {
 public:
  /// One file of the ensemble.
  struct Member {
    std::filesystem::path path;  ///< as it was given
    Index sweeps;                ///< its sequence number; 0 if it states none
    std::uint64_t fingerprint;   ///< a hash of the links of its first site
  };

  /// Checks every file's header and length. The files are ordered by their sequence numbers if
  /// those all differ, and otherwise by their paths, with the numbers in them compared by value.
  /// @param paths files, or folders that stand for all their files but hidden and `.part` ones
  /// @param colours 2 for SU(2), or 3 for SU(3)
  /// @param size the four sides; it may be empty if the first file states them
  /// @throws InputError that names the files, if there are none, if one is bad, if they differ in
  ///   size, group or β, or if two hold the same field of the chain
  GaugeEnsemble(const std::vector<std::filesystem::path>& paths, int colours,
                const std::vector<Index>& size = {})
      : info_{.size = size, .colours = colours} {
    for (const std::filesystem::path& path : paths) {
      if (!std::filesystem::is_directory(path)) {
        add(path);
        continue;
      }
      const std::size_t before = members_.size();
      for (const std::filesystem::path& file : detail::list_folder(path)) {
        if (!file.filename().string().starts_with('.') && file.extension() != ".part" &&
            !std::filesystem::is_directory(file))
          add(file);
      }
      require(members_.size() > before, "cannot load ", path.string(), ": the folder has no files");
    }
    require(!members_.empty(), "an ensemble needs at least one file");
    sort();
    require_no_repeats();
  }

  /// The files, in order.
  const std::vector<Member>& members() const { return members_; }
  /// The size and the group of all the files, and β if any of them states it.
  const GaugeFileInfo& info() const { return info_; }
  /// The steps of a run that measures every file. The first file is its step 0.
  Index steps() const { return std::ssize(members_) - 1; }

  /// Returns the description of a run over these files, given that of the model that measures them.
  Description describe(Description model) const {
    model.settings.emplace_back("files", members_.size());
    std::erase_if(model.parameters, [](const auto& entry) { return entry.first == "start"; });
    model.parameters.emplace_back("start", "stored fields");
    model.work_per_step = 1;
    model.work_unit = "files";
    model.files = [others = model.files](Index steps) {
      std::vector<std::string> names = others(steps);
      names.emplace_back(list_name);
      return names;
    };
    return model;
  }

  /// The table in a run's folder that gives the file of each step.
  static constexpr const char* list_name = "files.csv";

 private:
  using Reader = detail::gauge::GaugeReader;

  /// Hashes links in single precision, so that a copy in another format has the same hash.
  static std::uint64_t hash_of(const std::vector<double>& reals) {
    const std::vector<float> rounded(reals.begin(), reals.end());
    return detail::hash_text(detail::bytes_of(rounded.data(), rounded.size()));
  }

  void add(const std::filesystem::path& path) {
    const std::vector<Index> size = gauge_file_info(path).size;
    if (!members_.empty() && !size.empty())
      require(size == info_.size, "an ensemble has one size, but that of ",
              members_[0].path.string(), " is ", join(info_.size, "x"), " and that of ",
              path.string(), " is ", join(size, "x"));
    const Reader reader(path, info_.size, info_.colours);
    info_.size = reader.info().size;
    if (const std::optional<double> beta = reader.info().beta) {
      require(info_.beta.value_or(*beta) == *beta, "an ensemble has one beta, but that of ",
              file_with_beta_.string(), " is ", info_.beta.value_or(0), " and that of ",
              path.string(), " is ", *beta);
      info_.beta = beta;
      file_with_beta_ = path;
    }
    members_.push_back({path, reader.info().sweeps, hash_of(reader.first_site())});
  }

  void sort() {
    // Some programs state no sequence number, and some the same one in every file.
    std::set<Index> numbers;
    std::vector<std::pair<std::string, Member>> named;
    for (const Member& member : members_) {
      numbers.insert(member.sweeps);
      named.emplace_back(std::filesystem::absolute(member.path).lexically_normal(), member);
    }
    const bool numbered = numbers.size() == members_.size();
    std::sort(named.begin(), named.end(), [&](const auto& a, const auto& b) {
      return numbered ? a.second.sweeps < b.second.sweeps
                      : ::strverscmp(a.first.c_str(), b.first.c_str()) < 0;
    });
    for (std::size_t i = 0; i < named.size(); ++i) members_[i] = std::move(named[i].second);
  }

  /// Equal links under two sequence numbers are no repeat: a rejected trajectory leaves them so.
  /// Only files that might be repeats are read in full.
  void require_no_repeats() const {
    std::map<const Member*, std::uint64_t> hashes;
    const auto full_hash = [&](const Member* member) {
      const auto [entry, is_new] = hashes.try_emplace(member, 0);
      std::uint64_t& hash = entry->second;
      if (is_new) {
        Reader(member->path, info_.size, info_.colours).read([&](int, const auto& reals) {
          hash = detail::hash_text(concat(hash, ' ', hash_of(reals)));
        });
      }
      return hash;
    };
    std::map<std::uint64_t, std::vector<const Member*>> alike;
    for (const Member& member : members_) {
      for (const Member* other : alike[member.fingerprint]) {
        if (member.sweeps != other->sweeps && member.sweeps > 0 && other->sweeps > 0) continue;
        require(full_hash(other) != full_hash(&member), other->path.string(), " and ",
                member.path.string(), " hold the same field; give it once");
      }
      alike[member.fingerprint].push_back(&member);
    }
  }

  std::vector<Member> members_;
  GaugeFileInfo info_;
  std::filesystem::path file_with_beta_;  ///< a file whose β is that of `info_`
};

/// Wraps a gauge theory so that each step loads the next file of an ensemble, and makes no sweep.
/// The wrapper is Runnable: run it for GaugeEnsemble::steps() with `measure_every = 1`, and the run
/// measures every file and reports all the model's results.
///
/// A checkpoint holds no links. A resumed run may have more files after those that it has measured.
/// @tparam Model deduced: a reference for an lvalue, and an owned model for an rvalue. It needs
///   `load(path)`, and the ensemble's size.
template <class Model>
class StoredGauge : public ModelWrapper<Model> {
 public:
  /// Loads the first file.
  /// @throws InputError if that file is damaged, or does not fit the model
  StoredGauge(Model&& wrapped, GaugeEnsemble ensemble)
      : ModelWrapper<Model>(std::forward<Model>(wrapped)), ensemble_(std::move(ensemble)) {
    load();
  }

  /// Loads the file that comes `steps` after the present one.
  /// @throws InputError if there is no such file, or it is damaged
  void advance(Index steps) {
    require(steps >= 0 && steps <= ensemble_.steps() - step_, "the ensemble has ",
            ensemble_.members().size(), " files, so it has no step ", step_ + steps);
    step_ += steps;
    load();
  }

  /// Saves or loads the place in the ensemble, or hashes it with the present links.
  /// @throws InputError on loading, unless the files up to that place are those that were measured
  void serialize(Archive& archive) {
    archive.value("file", step_);
    std::uint64_t measured = hash_so_far();
    archive.value("files_hash", measured);
    if (archive.hashing()) model().serialize(archive);
    if (!archive.loading()) return;
    require(measured == hash_so_far(), "it has measured ", step_ + 1,
            " files, and the files now given do not start with those");
    load();
  }

  /// Writes the table of the files to the run's folder.
  void open(const RunOptions& options) {
    ModelWrapper<Model>::open(options);
    const Communicator ranks = model().describe().ranks;
    ranks.on_root([&] {
      Csv csv;
      csv << "step"
          << "sequence_number"
          << "file";
      Index step = 0;
      for (const GaugeEnsemble::Member& member : ensemble_.members()) {
        csv.end_row();
        csv << step++ << member.sweeps << std::filesystem::absolute(member.path).string();
      }
      write_text(options.out / GaugeEnsemble::list_name, csv.text() + '\n');
    });
  }

  /// Returns the wrapped model's description, as that of a run over the files.
  Description describe() { return ensemble_.describe(model().describe()); }

 private:
  using ModelWrapper<Model>::model;

  void load() { model().load(ensemble_.members()[to_size(step_)].path); }

  std::uint64_t hash_so_far() const {
    std::string text;
    for (Index i = 0; i <= std::min(step_, ensemble_.steps()); ++i) {
      const GaugeEnsemble::Member& member = ensemble_.members()[to_size(i)];
      text += concat(member.sweeps, ':', member.fingerprint, ' ');
    }
    return detail::hash_text(text);
  }

  GaugeEnsemble ensemble_;
  Index step_ = 0;
};

/// Deduces a reference for an lvalue model, and a value for an rvalue.
template <class Model>
StoredGauge(Model&&, GaugeEnsemble) -> StoredGauge<Model>;

}  // namespace ergodyn
