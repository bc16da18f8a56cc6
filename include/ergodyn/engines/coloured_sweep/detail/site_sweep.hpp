// SiteSweep: owns this rank's lattices of a ColouredSweep. It runs checkerboard and tiled sweeps on
// them, with the halo exchanges in between, and sums, copies and archives their sites. geometry.hpp
// has the memory layout.
#pragma once

#include <ergodyn/comm/halo.hpp>
#include <ergodyn/engines/coloured_sweep/cuda/launcher.hpp>
#include <ergodyn/engines/coloured_sweep/detail/readout.hpp>
#include <ergodyn/primitives/detail/mailbox.hpp>
#include <ergodyn/run/archive.hpp>

namespace ergodyn::detail::sweep {

/// The implementation behind ColouredSweep. Under MPI, every rank makes the same calls.
template <class Space, class SiteType, class Generator, class Words>
class SiteSweep {
 public:
  using Site = SiteType;

 private:
  static constexpr bool is_split = !std::is_pointer_v<Words>;
  static constexpr int fields = is_split ? field_count<Site> : 1;

 public:
  /// The type of what is stored: a word, or one field of a site if the layout splits sites.
  using Element = std::conditional_t<is_split, typename FieldOf<Site>::type, Word<Site>>;

  /// The elements that hold `words` words, with any gaps that the layout leaves.
  static Index elements(Index words) {
    if constexpr (is_split) {
      return required_span<typename Words::LayoutTag>(words, fields);
    } else {
      return words;
    }
  }

  template <class Order>
  SiteSweep(const Space& space, const Decomposition& decomposition,
            const SweepParameters<Order>& parameters)
      : space_(space),
        decomposition_(decomposition),
        resident_(parameters.tuning.resident && !decomposition.in_slabs() &&
                  decomposition.topology.is_checkerboard),
        launcher_(space, parameters.tuning),
        halo_(space, decomposition.slabs, decomposition.owned(), decomposition.ghost_layers,
              2 * decomposition.local_lattices() * fields),
        words_(zeros<Element>(space, "ergodyn::sweep::words", elements(stored_words()))) {
    std::vector<RandomKey> keys;
    const Range replicas = decomposition.local_replicas;
    for (Index replica = replicas.begin; replica < replicas.end(); ++replica) {
      for (const std::uint64_t stream : parameters.groups)
        keys.push_back(random_key<Generator>(parameters.seed, scramble(stream) + to_size(replica)));
    }
    keys_ = to_buffer(space, "ergodyn::sweep::keys", keys);
  }

  const Space& space() const { return space_; }
  const Decomposition& decomposition() const { return decomposition_; }
  const Buffer<Element, Space>& words() const { return words_; }
  BatchView<Site, Words> lattices() const {
    return {decomposition_.geometry,
            first_word(),
            halo_.whole(),
            keys_.data(),
            decomposition_.local_lattices(),
            decomposition_.groups,
            static_cast<int>(decomposition_.local_replicas.begin),
            decomposition_.replicas_per_sample,
            decomposition_.tiling.hits};
  }
  SiteReader<Site, Words> reader() const { return {lattices(), decomposition_.topology}; }

  Index step() const { return step_; }

  /// Adds `steps` to the step count, and returns the numbers of those steps for the caller to
  /// perform.
  Range claim_steps(Index steps) {
    require_within<Index>("steps", steps, 0, start_sweep / decomposition_.tiling.hits - step_);
    return {std::exchange(step_, step_ + steps), steps};
  }

  /// Queues one sweep over all the colours, with the random numbers of sweep `number`. A slab's
  /// outer layers are updated first, and are sent while its interior is updated.
  template <class Rule>
  void sweep(const Rule& rule, Index number) {
    if (!decomposition_.topology.is_checkerboard) return sweep_any_lattice(rule, number);
    const SiteUpdater<Site, Words, Generator, Rule> updater{lattices(), rule};
    if (!decomposition_.in_slabs() && launcher_.try_whole_sweep(updater, number)) return;
    const int outer_layers = std::min(patch_words<Space>, 16);
    for (int colour = 0; colour < 2; ++colour) {
      halo_.overlap(grids(colour, 2), outer_layers,
                    [&](const Box& box) { launcher_.update_sites(updater, box, colour, number); });
    }
  }

  /// Queues `count` steps of a TiledOrder.
  template <class Rule>
  void advance(Index count, const Rule& rule) {
    const SiteUpdater<Site, Words, Generator, Rule> updater{lattices(), rule};
    const int hits = decomposition_.tiling.hits;
    require(decomposition_.topology.is_checkerboard || SiteRule<Rule, Site, Generator>,
            needs_sites);
    const Range steps = claim_steps(count);
    const Range sweeps{steps.begin * hits, steps.count * hits};
    if (decomposition_.tiling.tile > 0) {
      for (Index first = sweeps.begin; first < sweeps.end(); first += hits) {
        for (int colour = 0; colour < 2; ++colour) {
          launcher_.sweep_tiles(
              updater, {decomposition_.tiles, decomposition_.slabs.mine(), colour, {first, hits}});
          fill_ghosts();
        }
      }
    } else if (count > 0 && !(resident_ && launcher_.try_resident_sweeps(updater, sweeps))) {
      for (Index number = sweeps.begin; number < sweeps.end(); ++number) sweep(rule, number);
    }
  }

  /// Exchanges the ghost layers of both colours with the neighbouring ranks.
  void fill_ghosts() {
    halo_.start(grids(0, 1));
    halo_.finish();
  }

  /// Sums the term over each of this rank's lattices or pairs of them, including the slabs on other
  /// ranks. Returns a device pointer to their accumulators, which is valid until the next sum.
  template <class ReducerTag, class Term>
  const auto* sum(const Term& term) const {
    const Index count = sums_of<Term>();
    auto* const totals = sum_locally<ReducerTag>(term, nullptr);
    if (!decomposition_.in_slabs()) return totals;
    auto all = fetch(space_, totals, count);
    decomposition_.ranks.sum(all);
    copy_from_host(space_, totals, all.data(), count);
    return totals;
  }

  /// Queues the same sums, and returns a function that waits for them alone and gives their values.
  /// The returned function is collective, and every rank gets all the sums.
  template <class ReducerTag, class Term>
  auto sum_later(const Term& term) const {
    using Add = Summation<ReducerTag, Total<Term, Site>>;
    using Sum = typename Add::Sum;
    const Index count = sums_of<Term>();
    const auto mailbox = mailboxes_.take(space_, count * Index{sizeof(Sum)});
    auto* const delivered = static_cast<Sum*>(mailbox->data());
    if constexpr (allows_any_order<ReducerTag>) {
      // A GPU's atomic additions to host memory are slow.
      copy_elements(space_, Strided<Sum>{delivered},
                    Strided<Sum>{sum_locally<ReducerTag>(term, nullptr)}, count);
    } else {
      sum_locally<ReducerTag>(term, delivered);
    }
    mailbox->close();
    return [mailbox, count, ranks = decomposition_.ranks, in_slabs = decomposition_.in_slabs()] {
      const std::span<const Sum> arrived = mailbox->template collect<Sum>(count);
      std::vector<Sum> sums(arrived.begin(), arrived.end());
      if (in_slabs) ranks.sum(sums);
      std::vector<Total<Term, Site>> totals(sums.size());
      std::transform(sums.begin(), sums.end(), totals.begin(),
                     [](const Sum& sum) { return Add::value(sum); });
      return in_slabs ? totals : ranks.concatenate(totals);
    };
  }

  /// Copies every `strides[axis]`-th site of one lattice to the host, with x varying fastest; all
  /// sites if `strides` is empty. Collective: each rank adds the samples that it owns, and gets
  /// them all.
  std::vector<HostSite<Site>> sample(Index lattice, const std::vector<Index>& strides) const {
    const Geometry& geometry = decomposition_.geometry;
    require_within("lattice", lattice, 0, decomposition_.replicas * decomposition_.groups - 1);
    require(strides.empty() || std::ssize(strides) == geometry.dimensions, "there are ",
            strides.size(), " strides for ", geometry.dimensions, " axes");
    for (const Index step : strides) require_within<Index>("a stride", step, 1, 1 << 30);
    const Coordinates stride = to_storage(strides, 1);

    // The samples among this rank's sites, in units of the stride.
    const Box words = decomposition_.owned();
    Box samples{};
    for (int axis = 0; axis < max_axes; ++axis) {
      const Index sites_spanned =
          axis == storage_axis(0, geometry.dimensions) ? 2 * sites_per_word<Site> : 1;
      const auto sample_at = [&](int word) {
        return static_cast<int>(ceil_div(
            std::min<Index>(word * sites_spanned, geometry.sites.size[axis]), stride[axis]));
      };
      const int first = sample_at(words.begin[axis]);
      samples = samples.along(axis, first, sample_at(words.begin[axis] + words.size[axis]) - first);
    }

    const Index local = lattice - decomposition_.local_replicas.begin * decomposition_.groups;
    const Index count = local >= 0 && local < lattices().count ? samples.cells() : 0;
    const auto values = allocate<HostSite<Site>>(space_, "ergodyn::sweep::sample", count);
    for_each(space_, "ergodyn::sweep::sample", count,
             SampleSite<Site, Words>{lattices(), local, samples, stride, values.data()});
    return decomposition_.ranks.concatenate(to_vector(space_, values));
  }

  /// Archives the step count and lattices `first`, `first + every` and so on. Each colour is a
  /// table with one row per lattice and no ghosts. A Site that is not a number is stored as bytes.
  void serialize(Archive& archive, int first, int every) {
    using Unit = std::conditional_t<std::is_arithmetic_v<Site>, Word<Site>, unsigned char>;
    const Box box = decomposition_.owned();
    const Index word = std::is_arithmetic_v<Site> ? 1 : sizeof(Site);  // in Units
    const Index layer = word * cells_per_layer(box);
    const Index rows = decomposition_.groups / every;
    const Distribution table{
        decomposition_.replicas * rows,
        word * decomposition_.geometry.words.cells(),
        {layer * box.begin[layer_axis], layer * box.size[layer_axis]},
        {decomposition_.local_replicas.begin * rows, decomposition_.local_replicas.count * rows},
        2 * word * words_per_colour() * every};
    const Index span = (table.my_rows.count - 1) * table.pitch + table.mine.count;
    archive.value("step", step_);
    for (int colour = 0; colour < 2; ++colour) {
      const std::string name = concat("colour_", colour);
      const Words start = first_word() + ((2 * first + colour) * words_per_colour() +
                                          halo_.whole().number_of(box.begin));
      if constexpr (is_split) {
        archive.elements(space_, name, SiteBytes<Words>{start}, table);
      } else {
        archive.array(space_, name,
                      Buffer<Unit, Space>(reinterpret_cast<Unit*>(start), to_size(span)), table);
      }
    }
    if (archive.loading()) fill_ghosts();
  }

 private:
  static constexpr const char* needs_sites =
      "a lattice with offsets or an open axis needs rules and terms that take one site";

  template <class Rule>
  void sweep_any_lattice([[maybe_unused]] const Rule& rule, [[maybe_unused]] Index number) {
    require(SiteRule<Rule, Site, Generator>, needs_sites);
    if constexpr (SiteRule<Rule, Site, Generator>) {
      // A thread takes 64 sites of a row; on a GPU, only about one of each colour unless they are
      // bools.
      const Topology& topology = decomposition_.topology;
      const int sites = is_cpu<Space> ? 64 : topology.colouring.period[0];
      const int cells = topology.dimensions == 1
                            ? 1
                            : static_cast<int>(ceil_div(sites, 2 * sites_per_word<Site>));
      Box chunks = decomposition_.owned();
      chunks.size[0] = static_cast<int>(ceil_div(chunks.size[0], cells));
      for (int colour = 0; colour < topology.colouring.colours; ++colour) {
        for_each_irregular<128>(space_, "ergodyn::sweep::any_lattice",
                                chunks.cells() * lattices().count,
                                AnyLatticePass<Site, Words, Generator, Rule>{
                                    reader(), rule, chunks, cells, colour, number});
        fill_ghosts();
      }
    }
  }

  template <class Term>
  Index sums_of() const {
    return decomposition_.local_lattices() / (is_pair_term<Term> ? 2 : 1);
  }

  /// Queues this rank's share of the sums, into `totals` or, if that is null, into the workspace.
  template <class ReducerTag, class Term, class Add = Summation<ReducerTag, Total<Term, Site>>>
  typename Add::Sum* sum_locally(const Term& term, typename Add::Sum* totals) const {
    const Index count = sums_of<Term>();
    const Box box = decomposition_.owned();
    const Index sweep = step_ * decomposition_.tiling.hits;
    const auto add_up = [&](Index items, const auto& kernel) {
      const Segments<typename Add::Sum> segments{count, items, allows_any_order<ReducerTag>,
                                                 totals};
      return sum_segments(space_, "ergodyn::sweep::sum", segments, kernel, workspace_);
    };
    if constexpr (WordTerm<Term, Site> || !is_pair_term<Term>) {
      constexpr bool exact = std::same_as<ReducerTag, Exact>;
      constexpr int words = exact && is_cpu<Space> && WordTerm<Term, Site> ? patch_words<Space> : 1;
      const auto in_columns = [&](auto d) {
        constexpr int dimensions = decltype(d)::value;
        constexpr int width = exact ? strip_words<Site, dimensions, patch_words<Space>> : 1;
        using AnyColumn = std::conditional_t<std::same_as<Site, bool>, Column<dimensions>,
                                             Strip<Site, Words, dimensions, width>>;
        ColumnRuns runs = column_runs<Space, AnyColumn>(box, count, {.run_layers = exact ? 0 : 1});
        if (exact && !is_cpu<Space>) runs.length = gpu_sum_layers(box, count);
        return add_up(runs.count(), SumOfRun<BatchView<Site, Words>, AnyColumn, Add, Term, words>{
                                        lattices(), runs, term, sweep});
      };
      if (decomposition_.topology.is_checkerboard)
        return with_dimensions(decomposition_.geometry.dimensions, in_columns);
    }
    if constexpr (SiteTerm<Term, Site>) {
      return add_up(box.cells(), SumOfCell<Site, Words, Add, Term>{reader(), term, box, sweep});
    } else {
      throw InputError(needs_sites);
    }
  }

  /// The words stored for one colour of one lattice, ghosts included.
  Index words_per_colour() const { return halo_.whole().cells(); }
  Index stored_words() const { return 2 * decomposition_.local_lattices() * words_per_colour(); }

  Strides strides() const {
    if constexpr (is_split) {
      return Words::LayoutTag::strides(stored_words(), fields);
    } else {
      return {1, 0};
    }
  }

  Words first_word() const {
    if constexpr (is_split) {
      return {words_.data(), strides()};
    } else {
      return words_.data();
    }
  }

  /// Grids `first`, `first + every` and so on, for the halo. Each lattice has one per colour.
  Components<Element> grids(int first, int every) const {
    const Index pitch = words_per_colour() * strides().item;
    return {.data = words_.data() + first * pitch,
            .count = 2 * decomposition_.local_lattices() / every,
            .pitch = every * pitch,
            .stride = strides().item,
            .fields = fields,
            .field_pitch = strides().field};
  }

  Space space_;
  Decomposition decomposition_;
  bool resident_;  // whether lattices may stay in fast memory for many sweeps
  Launcher<Space> launcher_;
  Halo<Element, Space> halo_;
  Buffer<Element, Space> words_;
  Buffer<RandomKey, Space> keys_;
  mutable Workspace<Space> workspace_;
  mutable Mailboxes<Space> mailboxes_;
  Index step_ = 0;
};

}  // namespace ergodyn::detail::sweep
