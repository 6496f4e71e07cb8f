// Lists the edges that a module map allows. The method is described in gocore/modulemap/graph.go.
//
// A warp takes one middle hit at a time. Every step has lists of uneven length, such as the hits on
// each neighbouring module. The warp lays 32 lists end to end and deals their items out to its
// lanes, so that a long list does not leave the other lanes idle.
#include "core/grid.cuh"
#include "modulemap/geometry.cuh"

inline namespace go {

// A module that comes just before or just after a middle module in some triplets.
struct alignas(16) ModuleLink {
  PairRanges hull;  // the widest ranges of those triplets
  int32_t module;
  bool is_outgoing;
  // A partner's phi lies from the middle hit's phi plus phi_offset to phi_width beyond that.
  float phi_offset;
  float phi_width;
};

// A triplet's first and third modules, as indices among the links of its middle module.
struct alignas(8) TripletLinks {
  int32_t incoming;
  int32_t outgoing;
};

struct TripletCuts {
  PairRanges first;
  PairRanges second;
  BendRanges bend;
};

// A map's links and triplets, both grouped by their middle module.
struct MapIndex {
  const int64_t* link_starts;
  const ModuleLink* links;
  const int64_t* triplet_starts;
  const TripletLinks* triplet_links;
  const TripletCuts* cuts;
};

// A hit that makes a pair with the middle hit, within the hull of its link.
struct alignas(16) Partner {
  float values[4];  // the pair's z0, dphi, phiSlope and deta
  float dzdr;
  float dydx;  // negated for an incoming pair in acorn's convention
  int32_t index;
  bool is_outgoing;
  bool is_edge;
};

// The partners that were found through one link.
struct alignas(8) PartnerRun {
  int32_t first;
  int32_t limit;
};

struct EdgeTally {
  uint64_t listed;
  uint64_t most_partners;  // of the hits whose partners did not fit
};

struct ModuleEdgesArgs {
  GridLink grid;
  MapIndex map;
  PlacedHits placed;
  int32_t hit_count;
  float convention_sign;
  bool* is_finished;  // by placed hit, so that a launch with more room does only what is left
  uint64_t* taken;    // the hits that warps have taken after their first; cleared by Go

  int32_t warps;      // that have scratch
  Partner* partners;  // most_partners for each warp
  PartnerRun* runs;   // most_links for each warp
  int64_t most_partners;
  int64_t most_links;

  int32_t* sources;  // Edges beyond their capacity are only counted.
  int32_t* targets;
  int64_t capacity;
  EdgeTally* tally;     // cleared by Go
  uint64_t give_up_at;  // listed edges
};

}  // namespace go

namespace {

// One lane's share of the lists that a warp has laid end to end.
struct ListItem {
  bool exists;
  int owner;  // the lane whose list it is
  int32_t index;
};

// One warp's work. All of its lanes call every method together.
class MiddleSearch {
 public:
  __device__ MiddleSearch(const ModuleEdgesArgs& args, int64_t own)
      : args_(args),
        partners_(args.partners + own * args.most_partners),
        runs_(args.runs + own * args.most_links) {}

  __device__ bool is_stopped() const { return is_stopped_; }

  __device__ void run(int64_t place) {
    const Warp warp = this_warp();
    const PlacedHit middle = args_.placed.hits[place];
    const int32_t partners = find_partners(middle);
    if (is_stopped_) return;
    if (partners > args_.most_partners) {
      if (lane() == 0) atomic_max(args_.tally->most_partners, partners);
    } else {
      warp.sync();  // Each lane now reads the partners and runs that other lanes wrote.
      if (partners > 1) mark_edges(middle.module);
      warp.sync();  // The same goes for the marks.
      list_edges(middle.index, partners);
      if (lane() == 0) args_.is_finished[place] = true;
    }
    warp.sync();  // The next hit overwrites the scratch.
  }

 private:
  __device__ static int lane() { return threadIdx.x % warp_lanes; }

  // Each lane has a list of `size` items. This calls visit(item) with all lanes, until every item
  // has been given to one of them. The items go out in order.
  template <class Visit>
  __device__ void deal_out(int32_t size, Visit visit) {
    const Warp warp = this_warp();
    if (!warp.any(size > 0)) return;
    const int32_t through = cg::inclusive_scan(warp, size), before = through - size;
    const int32_t total = warp.shfl(through, warp_lanes - 1);
    for (int32_t base = 0; base < total && !is_stopped_; base += warp_lanes) {
      // The owner is the last lane whose list begins at or before the item.
      const int32_t item = base + lane();
      int32_t owner = 0, first = 0;
#pragma unroll
      for (int step = warp_lanes / 2; step > 0; step /= 2) {
        const int32_t begins = warp.shfl(before, owner + step);
        if (begins <= item) owner += step, first = begins;
      }
      visit(ListItem{item < total, owner, item - first});
      count_step();
    }
  }

  // Reading the mailbox takes microseconds, so a warp does so only every few milliseconds.
  __device__ void count_step() {
    constexpr uint32_t steps_between_polls = 1 << 13;
    if (++steps_ % steps_between_polls == 0)
      is_stopped_ |= this_warp().any(lane() == 0 && fresh(args_.grid.mailbox->cancel));
  }

  // The hits of a module whose phi may suit a link. They run on past the module's last hit to its
  // first, where the window crosses pi.
  struct Window {
    int32_t first, size, module_first, module_limit;
  };

  __device__ Window window_of(const ModuleLink& link, float middle_phi) const {
    constexpr float pi = half_turn;
    const int32_t first = args_.placed.module_starts[link.module],
                  limit = args_.placed.module_starts[link.module + 1], size = limit - first;
    const float* phi = args_.placed.phi + first;
    const auto hits_below = [&](float bound) {
      // A window is narrow, so it often lies wholly to one side of the module.
      if (size == 0 || bound <= phi[0]) return 0;
      if (bound > phi[size - 1]) return size;
      int32_t below = 0;
      for (int32_t left = size; left > 1; left -= left / 2) {
        if (phi[below + left / 2] < bound) below += left / 2;
      }
      return below + 1;
    };
    float from = middle_phi + link.phi_offset;
    from += from < -pi ? 2 * pi : from > pi ? -2 * pi : 0;
    const float to = from + link.phi_width;
    const int32_t begin = hits_below(from);
    const int32_t end = (to > pi ? size : 0) + hits_below(to > pi ? to - 2 * pi : to);
    return {first + begin, min(end - begin, size), first, limit};
  }

  // Stores the middle hit's partners link by link, as far as they fit, and returns their number.
  __device__ int32_t find_partners(const PlacedHit& middle) {
    const Warp warp = this_warp();
    const int64_t first_link = args_.map.link_starts[middle.module];
    const ModuleLink* links = args_.map.links + first_link;
    const int32_t link_count = args_.map.link_starts[middle.module + 1] - first_link;
    int32_t found = 0;
    for (int32_t base = 0; base < link_count && !is_stopped_; base += warp_lanes) {
      Window own{};
      if (base + lane() < link_count) {
        own = window_of(links[base + lane()], middle.phi);
        if (own.size == 0) runs_[base + lane()] = {0, 0};
      }
      deal_out(own.size, [&](ListItem item) {
        const int32_t size = warp.shfl(own.size, item.owner);
        const int32_t limit = warp.shfl(own.module_limit, item.owner);
        const int32_t module_size = warp.shfl(own.module_limit - own.module_first, item.owner);
        int32_t place = warp.shfl(own.first, item.owner) + item.index;
        if (place >= limit) place -= module_size;

        Partner partner;
        const bool passes = item.exists && try_pair(links[base + item.owner], middle,
                                                    args_.placed.hits[place], partner);
        const uint32_t passing = warp.ballot(passes);
        const int32_t slot = found + count_lower_lanes(passing);
        if (passes && slot < args_.most_partners) partners_[slot] = partner;
        if (item.exists && item.index == 0) runs_[base + item.owner].first = slot;
        if (item.exists && item.index == size - 1) runs_[base + item.owner].limit = slot + passes;
        found += __popc(passing);
      });
      count_step();
    }
    return found;
  }

  __device__ bool try_pair(const ModuleLink& link, const PlacedHit& middle, PlacedHit other,
                           Partner& partner) const {
    const PlacedHit a = link.is_outgoing ? middle : other, b = link.is_outgoing ? other : middle;
    const PairValues pair = pair_values(a, b);
    if (!is_within(pair, link.hull) || a.index == b.index) return false;
    const float dydx = ratio_or_zero(b.y - a.y, b.x - a.x);
    partner = {{pair.values[0], pair.values[1], pair.values[2], pair.values[3]},
               ratio_or_zero(b.z - a.z, b.r - a.r),
               link.is_outgoing ? dydx : args_.convention_sign * dydx,
               other.index,
               link.is_outgoing,
               false};
    return true;
  }

  __device__ static PairValues values_of(const Partner& partner) {
    return {{partner.values[0], partner.values[1], partner.values[2], partner.values[3]}};
  }

  // Marks the two partners of every triple that passes the cuts of one of a module's triplets.
  __device__ void mark_edges(int32_t module) {
    const Warp warp = this_warp();
    const int64_t limit = args_.map.triplet_starts[module + 1];
    for (int64_t base = args_.map.triplet_starts[module]; base < limit && !is_stopped_;
         base += warp_lanes) {
      PartnerRun in{}, out{};
      if (base + lane() < limit) {
        const TripletLinks links = args_.map.triplet_links[base + lane()];
        in = runs_[links.incoming], out = runs_[links.outgoing];
      }
      const TripletCuts* cuts = args_.map.cuts + base;
      const int32_t out_size = out.limit - out.first;
      deal_out(out_size > 0 ? in.limit - in.first : 0, [&](ListItem item) {
        const int32_t incoming = warp.shfl(in.first, item.owner) + item.index;
        const int32_t first = warp.shfl(out.first, item.owner);
        const int32_t size = warp.shfl(out_size, item.owner);
        const bool passes =
            item.exists && is_within(values_of(partners_[incoming]), cuts[item.owner].first);
        mark_triples(cuts, item.owner, incoming, first, passes ? size : 0);
      });
      count_step();
    }
  }

  // Each lane brings a triplet, an incoming partner that has passed its first four cuts, and the
  // outgoing partners to try with it.
  __device__ void mark_triples(const TripletCuts* cuts, int triplet, int32_t incoming,
                               int32_t first_outgoing, int32_t outgoing_count) {
    const Warp warp = this_warp();
    deal_out(outgoing_count, [&](ListItem item) {
      const TripletCuts& own = cuts[warp.shfl(triplet, item.owner)];
      const int32_t in = warp.shfl(incoming, item.owner);
      const int32_t out = warp.shfl(first_outgoing, item.owner) + item.index;
      if (!item.exists) return;
      Partner &a = partners_[in], &c = partners_[out];
      // Several lanes may mark one partner at once, but they all write the same value.
      if (is_within(a.dzdr - c.dzdr, a.dydx - c.dydx, own.bend) &&
          is_within(values_of(c), own.second))
        a.is_edge = c.is_edge = true;
    });
  }

  __device__ void list_edges(int32_t middle, int32_t partners) {
    const Warp warp = this_warp();
    uint32_t own = 0;
    for (int32_t i = lane(); i < partners; i += warp_lanes) own += partners_[i].is_edge;
    if (!warp.any(own > 0)) return;
    const uint32_t through = cg::inclusive_scan(warp, own);
    const int last = warp_lanes - 1;
    const uint64_t first =
        warp.shfl(lane() == last ? atomic_add(args_.tally->listed, through) : 0, last);
    is_stopped_ |= first >= args_.give_up_at;
    uint64_t edge = first + through - own;
    for (int32_t i = lane(); i < partners && edge < args_.capacity; i += warp_lanes) {
      const Partner& partner = partners_[i];
      if (!partner.is_edge) continue;
      args_.sources[edge] = partner.is_outgoing ? middle : partner.index;
      args_.targets[edge++] = partner.is_outgoing ? partner.index : middle;
    }
  }

  const ModuleEdgesArgs& args_;
  Partner* partners_;
  PartnerRun* runs_;
  uint32_t steps_ = 0;
  bool is_stopped_ = false;
};

}  // namespace

GRID_KERNEL(256, 4) module_edges(const __grid_constant__ ModuleEdgesArgs args) {
  Grid grid(args.grid);
  const int64_t own = thread_rank() / warp_lanes;
  const int64_t warps = min(thread_count() / warp_lanes, int64_t{args.warps});
  if (own < warps) {
    // One hit may be a thousand times the work of another, so a warp takes its next hit only when
    // it is done with the last.
    MiddleSearch search(args, own);
    for (int64_t place = own; place < args.hit_count && !search.is_stopped();) {
      if (!args.is_finished[place]) search.run(place);
      const Warp warp = this_warp();
      place = warps + warp.shfl(warp.thread_rank() == 0 ? atomic_add(*args.taken, 1) : 0, 0);
    }
  }
  grid.sync();
  grid.report(*args.tally);
}
