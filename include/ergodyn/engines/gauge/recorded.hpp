// RecordedGauge, which makes a gauge theory write an ensemble of gauge files as it runs.
// Needs the target ergodyn::hdf5, as the run loop does.
#pragma once

#include <ergodyn/io/write_queue.hpp>
#include <ergodyn/run/model_wrapper.hpp>

namespace ergodyn {

/// Which fields a RecordedGauge writes, and in which format.
struct GaugeRecording {
  Index every = 1;  ///< the steps between files; at least 1
  /// The end of the files' names, which selects their format: "ildg", "nersc", or for two rows of
  /// each SU(3) matrix, "3x2.ildg" or "3x2.nersc".
  std::string format = "ildg";

  /// The name of the file of one step, relative to the run's folder.
  std::string file_of(Index step) const {
    constexpr std::size_t min_digits = 6;
    std::string digits = concat(step);
    digits.insert(0, min_digits - std::min(min_digits, digits.size()), '0');
    return name_with(digits);
  }

  /// Returns a model's description with these files and settings added.
  /// @throws InputError if `every` or `format` is not valid
  Description describe(Description model) const {
    require(every > 0, "save-every is ", every, "; it must be at least 1");
    require(format == "ildg" || format == "nersc" || format == "3x2.ildg" || format == "3x2.nersc",
            "save-format is '", format, "'; it must be ildg, nersc, 3x2.ildg or 3x2.nersc");
    model.settings.insert(model.settings.end(), {{"save_every", every}, {"save_format", format}});
    model.files = [others = model.files, own = name_with("*")](Index steps) {
      std::vector<std::string> names = others(steps);
      names.push_back(own);
      return names;
    };
    return model;
  }

  /// The name of a file, with `number` in place of its step.
  std::string name_with(const std::string& number) const {
    return concat("ensemble/field-", number, '.', format);
  }
};

/// Wraps a gauge theory so that a run writes its field to the folder `ensemble` within the run's
/// own. It saves each step above 0 that is a multiple of `every` and not below the run's warm-up.
/// The wrapper is Runnable, so pass it to `run` in place of the model.
///
/// Files are written by a WriteQueue, while the model goes on. A file gets its name only once it is
/// complete and on the disk, and a checkpoint waits for that. A resumed run writes the files after
/// its checkpoint again, with the same bytes.
/// @tparam Model deduced: a reference for an lvalue, and an owned model for an rvalue. It needs
///   `step()`, `save_later(path)` and `observe_later()`.
template <class Model>
class RecordedGauge : public ModelWrapper<Model> {
 public:
  /// Writes nothing until a run opens it.
  /// @throws InputError if `recording` is not valid
  RecordedGauge(Model&& wrapped, GaugeRecording recording)
      : ModelWrapper<Model>(std::forward<Model>(wrapped)),
        recording_(std::move(recording)),
        step_(model().step()) {
    recording_.describe({});
  }

  /// Takes the folder and the warm-up from the run.
  void open(const RunOptions& options) {
    ModelWrapper<Model>::open(options);
    writes_ = WriteQueue();
    ranks_ = model().describe().ranks;
    folder_ = options.out;
    warmup_ = options.warmup;
  }

  /// Advances the model, stopping to copy each field that is due.
  /// @throws RunError if a file could not be written
  /// @throws InputError if no run with a folder has opened this model
  void advance(Index steps) {
    require(steps >= 0, "steps is ", steps, "; it must not be negative");
    require(!folder_.empty(), "an ensemble can be saved only by a run that has a folder");
    {
      const WriteQueue::Scope writing;
      for (const Index end = step_ + steps; step_ < end;) {
        const Index part = std::min(end - step_, recording_.every - step_ % recording_.every);
        model().advance(part);
        step_ += part;
        if (step_ % recording_.every != 0 || step_ < warmup_) continue;
        WriteJob job = model().save_later(folder_ / recording_.file_of(step_));
        ranks_.on_root([&] { writes_.submit(std::move(job)); });
      }
    }
    ranks_.on_root([&] { writes_.check(); });
  }

  /// Saves, loads or hashes the wrapped model's state. Saving first waits for the files.
  void serialize(Archive& archive) {
    if (!archive.loading()) ranks_.on_root([&] { writes_.wait(); });
    model().serialize(archive);
    if (archive.loading()) step_ = model().step();
  }

  /// Returns the wrapped model's observables.
  std::vector<Observable> observe() { return model().observe(); }
  /// Queues the wrapped model's measurement.
  PendingObservation observe_later() { return model().observe_later(); }
  /// Returns the wrapped model's description, with the ensemble's files.
  Description describe() { return recording_.describe(model().describe()); }

 private:
  using ModelWrapper<Model>::model;

  GaugeRecording recording_;
  Index step_;  ///< counted here, since another member of a batch may have advanced the model
  std::filesystem::path folder_;
  Index warmup_ = 0;
  Communicator ranks_;
  WriteQueue writes_;  ///< used on rank 0
};

/// Deduces a reference for an lvalue model, and a value for an rvalue.
template <class Model>
RecordedGauge(Model&&, GaugeRecording) -> RecordedGauge<Model>;

}  // namespace ergodyn
