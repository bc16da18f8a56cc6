// A cluster that writes its events and snapshots into the folder of its run.
#pragma once

#include <ergodyn/models/cluster/event.hpp>
#include <ergodyn/models/cluster/files/snapshot.hpp>
#include <ergodyn/run/detail/series.hpp>
#include <ergodyn/run/options.hpp>

#include <memory>

namespace ergodyn {

/// For `run` and `scan`. Given an lvalue it refers to the model, and given an rvalue it owns it.
/// The events are those that the model logs, and after a resume those of an unbroken run.
template <class Model>
class RecordedCluster {
 public:
  /// With a snapshot each so many steps and at the end, or with 0 none.
  RecordedCluster(Model&& model, Index snapshot_every)
      : model_(std::forward<Model>(model)),
        every_(snapshot_every),
        description_(added_to(model_.describe(), every_)) {}

  static Description added_to(Description model, Index snapshot_every) {
    require(snapshot_every >= 0, "the steps between snapshots must not be negative");
    model.settings.emplace_back("snapshot_every", snapshot_every);
    model.files = [snapshot_every](Index /*steps*/) {
      return snapshot_every > 0 ? std::vector<std::string>{events, "snapshots/*.h5"}
                                : std::vector<std::string>{events};
    };
    return model;
  }

  void open(const RunOptions& options) {
    folder_ = options.out;
    last_ = options.steps;
    if (length_ > 0) detail::SeriesFile::require_intact(folder_ / events, length_, tail_);
    log_ = std::make_unique<detail::SeriesFile>(folder_ / events, length_);
    if (length_ == 0) {
      for (const char* name :
           {"time", "event", "outcome", "radius", "star_1", "star_2", "star_3", "star_4",
            "binary_1", "binary_2", "semi_major_axis", "eccentricity", "energy"})
        log_->rows() << name;
      log_->rows().end_row();
    }
    snapshot_if_due();
  }

  void advance(Index steps) {
    require(steps >= 0, "steps is ", steps, "; it must not be negative");
    require(log_ != nullptr, "a recorded model needs a run with a folder");
    for (Index k = 0; k < steps && !ended_at(); ++k) {
      model_.advance(1);
      for (const ClusterEvent& event : model_.take_events()) add(event);
      log_->flush_if_due();
      snapshot_if_due();
    }
  }

  void serialize(Archive& archive) {
    if (log_ && !archive.loading()) std::tie(length_, tail_) = log_->sync();
    archive.value("events_length", length_);
    archive.value("events_tail", tail_);
    model_.serialize(archive);
  }

  std::vector<Observable> observe() { return model_.observe(); }
  const Description& describe() const { return description_; }
  std::vector<Field> fields() { return model_.fields(); }
  std::vector<Result> findings() const { return model_.findings(); }
  std::optional<Index> ended_at() const { return model_.ended_at(); }

 private:
  static constexpr const char* events = "events.csv";

  void add(const ClusterEvent& event) {
    Csv& row = log_->rows();
    row << event.time << ClusterEvent::names[event.kind]
        << (event.is_encounter() ? outcome_names[static_cast<std::size_t>(event.outcome)] : "")
        << event.radius;
    for (const Index star : event.stars.values) star >= 0 ? row << star : row << "";
    const StarSystem& binary = event.binary;
    if (binary.is_binary()) {
      row << binary.first.id << binary.second.id << binary.semi_major_axis << binary.eccentricity;
    } else {
      for (int k = 0; k < 4; ++k) row << "";
    }
    (row << event.energy).end_row();
  }

  void snapshot_if_due() {
    const Index step = model_.step();
    if (every_ == 0 || (step % every_ != 0 && step != last_ && !ended_at())) return;
    const std::string digits = concat(step);
    write_stars(
        folder_ / "snapshots" /
            (std::string(8 - std::min<std::size_t>(8, digits.size()), '0') + digits + ".h5"),
        model_.stars(), model_.time());
  }

  Model model_;
  Index every_;
  Description description_;
  std::filesystem::path folder_;
  Index last_ = 0;
  std::unique_ptr<detail::SeriesFile> log_;
  Index length_ = 0;
  std::uint64_t tail_ = 0;
};

template <class Model>
RecordedCluster(Model&&, Index) -> RecordedCluster<Model>;

}  // namespace ergodyn
