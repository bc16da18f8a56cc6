// KernelBatch merges the small kernels of many independent systems into a few launches, and hands
// their sums to the host without making it wait for each.
#pragma once

#include <ergodyn/primitives/detail/mailbox.hpp>
#include <ergodyn/primitives/detail/segmented_sum.hpp>

#include <exception>
#include <functional>

namespace ergodyn {
namespace detail::batched {

/// The kernel of the merged loops of several systems, each of `count` iterations.
template <class Body>
struct Loops {
  const Body* bodies;
  Index count;
  KOKKOS_FUNCTION void operator()(Index i) const { bodies[i / count](i % count); }
};

/// One system's request for sums. If `totals` is null, they go to the host.
template <class Term, class Sum>
struct SumRequest {
  Term term;
  Sum* totals;
};

/// The terms of the merged sums of several systems, each of `segments` segments.
template <class Term, class Sum>
struct Terms {
  static constexpr bool is_costly = CostlyLeaf<Term>;
  const SumRequest<Term, Sum>* requests;
  int segments;
  KOKKOS_FORCEINLINE_FUNCTION Sum operator()(Index segment, Index i) const {
    const auto merged = static_cast<int>(segment);
    return requests[merged / segments].term(merged % segments, i);
  }
};

/// Copies the merged sums to each system's own totals.
template <class Term, class Sum>
struct ScatterTotals {
  const SumRequest<Term, Sum>* requests;
  Index segments;
  const Sum* sums;
  KOKKOS_FUNCTION void operator()(Index k) const {
    requests[k / segments].totals[k % segments] = sums[k];
  }
};

/// Calls work(k) for each of `count` systems, on the host's threads. Throws the first exception.
inline void for_each_system(Index count, const std::function<void(Index)>& work) {
  constexpr Index systems_per_thread = 16;  // fewer are done before a thread has woken
  std::vector<std::exception_ptr> errors(to_size(count));
  for_each_in_grains(Kokkos::DefaultHostExecutionSpace(), "ergodyn::kernel_batch", count,
                     systems_per_thread, [&](Index k) {
                       try {
                         work(k);
                       } catch (...) {
                         errors[to_size(k)] = std::current_exception();
                       }
                     });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace detail::batched

/// Collects loops and sums from several systems, and launches those of the same type and size as
/// one kernel. A system's own kernels run in the order in which it gave them, and their results
/// have the same bits in any batch.
///
/// Functors must be trivially copyable, and what they point to must last until they have run. A
/// `label` names a kernel in profiles and errors, and must last as long as the batch.
///
/// With many systems, the host's threads share the calls of their `use` and `work` functions. These
/// must therefore touch only their own system's data, and neither launch a kernel nor call MPI.
template <ExecutionSpace Space>
class KernelBatch {
 public:
  /// Makes an empty batch for the kernels of an instance.
  explicit KernelBatch(const Space& space) : space_(space) {}

  /// Says that the following kernels are those of another system, and need not wait for the earlier
  /// ones.
  void next_system() { stage_ = 0; }

  /// Adds a loop that calls `body(i)` for each i in [0, count).
  template <class Body>
  void for_each(const char* label, Index count, const Body& body) {
    add({&launch_loops<Body>, label, count}, body);
  }

  /// Adds the sums of `term(segment, i)` over i in [0, length), for each of `segments` segments, in
  /// the order of Reducer<Tree>. They are stored in the device array `totals`.
  template <class Term, class Sum>
  void sum_into(const char* label, Index segments, Index length, const Term& term, Sum* totals) {
    Merged& merged = add({&launch_sums<Term, Sum>, label, segments, length},
                         detail::batched::SumRequest<Term, Sum>{term, totals});
    merged.device_totals = merged.systems == 1 ? totals : nullptr;
  }

  /// Adds sums as `sum_into` does, for the host. Once a launch has started them, the next launch
  /// or `finish` waits for them, and calls `use` with a pointer to them.
  template <class Term, class Use>
  void sum(const char* label, Index segments, Index length, const Term& term, Use use) {
    using Sum = decltype(term(Index{}, Index{}));
    add({&launch_sums<Term, Sum>, label, segments, length, segments * Index{sizeof(Sum)}},
        detail::batched::SumRequest<Term, Sum>{term, nullptr})
        .uses.emplace_back(
            [use = std::move(use)](const void* totals) { use(static_cast<const Sum*>(totals)); });
  }

  /// Adds work for the host, which the next launch does while the device runs the kernels. A system
  /// may add one such function to each launch.
  void on_host(std::function<void()> work) { host_work_.push_back(std::move(work)); }

  /// Queues the kernels that have been added, and does the host's work. It waits only for the
  /// kernels of the previous launch.
  void launch() {
    deliver_sums();
    launch_kernels();
    const std::vector<std::function<void()>> work = std::exchange(host_work_, {});
    host_work_.reserve(work.size());
    if (!work.empty())
      detail::batched::for_each_system(std::ssize(work), [&](Index k) { work[to_size(k)](); });
  }

  /// Launches what has been added, waits for it, and calls the functions that use its sums.
  void finish() {
    launch();
    deliver_sums();
  }

 private:
  struct Merged;
  /// A kernel's type, label and size. Kernels of equal Shape are merged into one launch.
  struct Shape {
    /// `functors` is on the host if the kernel `passes_by_value`, and otherwise on the device.
    void (*launch)(KernelBatch&, const Merged&, const void* functors);
    const char* label;
    Index count;             ///< of the iterations, or of the segments
    Index length = 0;        ///< of a segment
    Index result_bytes = 0;  ///< that go to the host, for each system

    bool operator==(const Shape&) const = default;
  };
  struct Merged {
    Shape shape;
    Index systems = 0;
    std::vector<char> functors{};
    std::vector<std::function<void(const void*)>> uses{};  ///< each system's user of its sums
    void* device_totals = nullptr;  ///< the device totals, if there is just one system
    Index functor_offset = 0;
    Index result_offset = 0;
  };

  static Index aligned(Index bytes) {
    constexpr Index alignment = 16;
    return detail::ceil_div(bytes, alignment) * alignment;
  }

  template <class Functor>
  Merged& add(const Shape& shape, const Functor& functor) {
    static_assert(std::is_trivially_copyable_v<Functor>,
                  "ergodyn: a KernelBatch takes functors that are trivially copyable");
    return add_bytes(shape, reinterpret_cast<const char*>(&functor), sizeof(functor));
  }

  Merged& add_bytes(const Shape& shape, const char* functor, std::size_t bytes) {
    if (stage_ == stages_.size()) stages_.emplace_back();
    std::vector<Merged>& stage = stages_[stage_++];
    const auto found = std::ranges::find(stage, shape, &Merged::shape);
    Merged& merged = found != stage.end() ? *found : stage.emplace_back(empty_merged(shape));
    merged.functors.insert(merged.functors.end(), functor, functor + bytes);
    ++merged.systems;
    return merged;
  }

  /// Returns a Merged without systems. It reuses the memory of an earlier one, since hundreds of
  /// systems would otherwise keep the host busier than the device.
  Merged empty_merged(const Shape& shape) {
    Merged merged{shape};
    if (spares_.empty()) return merged;
    merged.functors.swap(spares_.back().functors);
    merged.uses.swap(spares_.back().uses);
    merged.functors.clear();
    merged.uses.clear();
    spares_.pop_back();
    return merged;
  }

  /// On a GPU, a single system's functor is its kernel's argument, which spares a copy to the
  /// device.
  static bool passes_by_value(const Merged& merged) {
    return !is_cpu<Space> && merged.systems == 1;
  }

  void launch_kernels() {
    std::vector<char>& functors = host_functors_;
    functors.clear();
    for (std::vector<Merged>& stage : std::exchange(stages_, {})) {
      for (Merged& merged : stage) {
        merged.functor_offset = std::ssize(functors);
        if (!passes_by_value(merged))
          functors.insert(functors.end(), merged.functors.begin(), merged.functors.end());
        functors.resize(to_size(aligned(std::ssize(functors))));
        merged.result_offset = result_bytes_;
        result_bytes_ += aligned(merged.systems * merged.shape.result_bytes);
        launched_.push_back(std::move(merged));
      }
    }
    stage_ = 0;
    if (launched_.empty()) return;
    // The mailbox takes the results, and behind them the functors on their way to the device.
    const Index bytes = result_bytes_ + std::ssize(functors);
    if (!mailbox_ || bytes > mailbox_bytes_)
      mailbox_ = std::make_unique<detail::Mailbox<Space>>(space_, mailbox_bytes_ = 2 * bytes);
    char* const on_device =
        detail::reserve(space_, device_functors_, "ergodyn::kernel_batch", mailbox_bytes_);
    mailbox_->send(result_bytes_, functors, on_device);
    for (const Merged& merged : launched_)
      merged.shape.launch(
          *this, merged,
          passes_by_value(merged) ? merged.functors.data() : on_device + merged.functor_offset);
    mailbox_->close();
  }

  template <class Body>
  static void launch_loops(KernelBatch& batch, const Merged& merged, const void* functors) {
    const Shape& shape = merged.shape;
    if constexpr (!is_cpu<Space>) {
      if (passes_by_value(merged))
        return ergodyn::for_each(batch.space_, shape.label, shape.count,
                                 *static_cast<const Body*>(functors));
    }
    ergodyn::for_each(
        batch.space_, shape.label, merged.systems * shape.count,
        detail::batched::Loops<Body>{static_cast<const Body*>(functors), shape.count});
  }

  template <class Term, class Sum>
  static void launch_sums(KernelBatch& batch, const Merged& merged, const void* functors) {
    using namespace detail::batched;
    const Shape& shape = merged.shape;
    const auto* const requests = static_cast<const SumRequest<Term, Sum>*>(functors);
    const Index segments = merged.systems * shape.count;
    void* const totals = merged.uses.empty()
                             ? merged.device_totals
                             : static_cast<char*>(batch.mailbox_->data()) + merged.result_offset;
    const auto sum_of = [&](const auto& terms) {
      return detail::sum_segments(
          batch.space_, shape.label,
          detail::Segments<Sum>{segments, shape.length, false, static_cast<Sum*>(totals)}, terms,
          batch.workspace_);
    };
    if constexpr (!is_cpu<Space>) {
      if (passes_by_value(merged)) return void(sum_of(requests->term));
    }
    const Sum* const sums = sum_of(Terms<Term, Sum>{requests, static_cast<int>(shape.count)});
    if (totals == nullptr)
      ergodyn::for_each(batch.space_, shape.label, segments,
                        ScatterTotals<Term, Sum>{requests, shape.count, sums});
  }

  /// Waits for the previous launch, and gives its sums to their users.
  void deliver_sums() {
    if (launched_.empty()) return;
    const auto results = mailbox_->template collect<char>(std::exchange(result_bytes_, 0));
    for (Merged& merged : std::exchange(launched_, {})) {
      detail::batched::for_each_system(std::ssize(merged.uses), [&](Index k) {
        merged.uses[to_size(k)](results.data() + merged.result_offset +
                                k * merged.shape.result_bytes);
      });
      spares_.push_back(std::move(merged));
    }
  }

  Space space_;
  std::vector<std::vector<Merged>> stages_;  ///< [k]: the kernels that are each system's k-th
  std::size_t stage_ = 0;
  std::vector<std::function<void()>> host_work_;
  std::vector<Merged> launched_;
  Index result_bytes_ = 0;  ///< of `launched_`
  std::vector<Merged> spares_;
  std::vector<char> host_functors_;  ///< those of a launch, before they are sent
  Buffer<char, Space> device_functors_;
  Workspace<Space> workspace_;
  Index mailbox_bytes_ = 0;
  std::unique_ptr<detail::Mailbox<Space>> mailbox_;
};

}  // namespace ergodyn
