// acorn's walkthrough in one cooperative launch. The rules are in gocore/trackbuild/walkthrough.go.
//
// The hits take their turns one after the other, but a turn only affects its own component. The cut
// leaves thousands of small components, so each gets one thread.
#include "ops/union_find.cuh"
#include "tracking/hit_links.cuh"

inline namespace go {

// A way is an edge that the cut has kept. The ways out of a hit form a linked list.
struct alignas(8) Way {
  int32_t outer;
  int32_t next;  // an edge, or none
};

struct alignas(32) WalkedHit {
  int32_t first_way;     // an edge, or none
  int32_t waits_for;     // the number of hits that lead to it and have not had their turns
  int32_t next_in_line;  // a hit, or none

  // The search for the longest free path from the hit whose turn it is.
  int32_t searched_for;  // that hit
  int32_t came_from;
  int32_t open_way;  // the first way that the search has not tried
  int32_t length;    // of the longest path from here so far, in hits
  int32_t successor;
};

// It is kept at the component's root.
struct alignas(8) WalkedComponent {
  int32_t first_in_line;
  int32_t edges;
};

struct WalkthroughArgs {
  GridLink grid;
  HitGraph graph;
  ChainedTracks tracks;
  float th_min;
  float th_add;
  int32_t min_hits;
  OrientedEdge* edges;
  HitLinks* links;
  uint64_t* best_ways;  // by hit: (score, ~edge), so that the earliest edge wins a tie
  Way* ways;            // by edge
  WalkedHit* hits;
  int32_t* parents;
  WalkedComponent* components;
};

}  // namespace go

namespace {

// Input that needs more than this is no ordinary event, and the CPU is faster on it.
constexpr int max_component_edges = 1024;
constexpr int max_search_steps = 1 << 16;  // in one component

constexpr int32_t shortest_unbranched_track = 3;

__device__ uint64_t ranked(float score, int32_t edge) {
  return pack(ordered_bits(score), ~edge);
}

// Cuts the edges of the hits that are still free. It lists each hit's ways in no particular order,
// and finds the components.
__device__ void keep_ways(const WalkthroughArgs& args) {
  for (const int32_t edge : each(args.graph.edge_count)) {
    const float score = args.graph.scores[edge];
    if (score < args.th_min && score <= args.th_add) continue;
    const auto [inner, outer] = args.edges[edge];
    if (inner == none || is_taken(args.tracks, inner)) continue;
    if (score <= args.th_add && args.best_ways[inner] != ranked(score, edge)) continue;
    args.ways[edge] = {outer, atomicExch(&args.hits[inner].first_way, edge)};
    unite(args.parents, inner, outer);
  }
}

// Sorts a linked list by insertion, and returns its new head. next_of(item) is a reference.
template <class NextOf, class KeyOf>
__device__ int32_t sort_list(int32_t head, NextOf next_of, KeyOf key_of) {
  int32_t sorted = none;
  while (head != none) {
    const int32_t item = head;
    head = next_of(item);
    int32_t before = none, after = sorted;
    while (after != none && key_of(after) < key_of(item)) before = after, after = next_of(after);
    next_of(item) = after;
    if (before == none) {
      sorted = item;
    } else {
      next_of(before) = item;
    }
  }
  return sorted;
}

// Adds a hit's ways to the size of its component, and returns false if that is too large.
__device__ bool count_ways(const WalkthroughArgs& args, int32_t hit) {
  int32_t count = 0;
  for (int32_t way = args.hits[hit].first_way; way != none && count <= max_component_edges;
       way = args.ways[way].next) {
    ++count;
  }
  int32_t& edges = args.components[point_at_root(args.parents, hit)].edges;
  // Reading first keeps the hits of a huge component from all queueing at one counter.
  return fresh(edges) <= max_component_edges &&
         atomicAdd(&edges, count) + count <= max_component_edges;
}

// Puts a hit's ways in the order of the input, and keeps only the first that leads to each hit.
__device__ void order_ways(const WalkthroughArgs& args, int32_t hit) {
  Way* ways = args.ways;
  const int32_t first = args.hits[hit].first_way = sort_list(
      args.hits[hit].first_way, [&](int32_t way) -> int32_t& { return ways[way].next; },
      [](int32_t way) { return way; });
  for (int32_t way = first; way != none; way = ways[way].next) {
    atomicAdd(&args.hits[ways[way].outer].waits_for, 1);
    for (int32_t before = way, later; (later = ways[before].next) != none;) {
      if (ways[later].outer == ways[way].outer) {
        ways[before].next = ways[later].next;
      } else {
        before = later;
      }
    }
  }
}

// Finds the longest path of free hits from a hit, depth first. Of equally long ones, it takes the
// earliest way. Returns false if it runs out of steps.
__device__ bool find_longest_path(const WalkthroughArgs& args, int32_t start, int& steps_left) {
  const auto reach = [&](int32_t hit, int32_t from) {
    WalkedHit& reached = args.hits[hit];
    reached.searched_for = start, reached.came_from = from, reached.open_way = reached.first_way;
    reached.length = 1, reached.successor = none;
    return hit;
  };
  for (int32_t hit = reach(start, none); hit != none;) {
    if (--steps_left < 0) return false;
    WalkedHit& here = args.hits[hit];
    if (here.open_way == none) {
      hit = here.came_from;
      continue;
    }
    const Way way = args.ways[here.open_way];
    if (!is_taken(args.tracks, way.outer)) {
      const WalkedHit& outer = args.hits[way.outer];
      if (outer.searched_for != start) {
        hit = reach(way.outer, hit);  // The search comes back to this way afterwards.
        continue;
      }
      if (outer.length >= here.length) here.length = outer.length + 1, here.successor = way.outer;
    }
    here.open_way = way.next;
  }
  return true;
}

// Lets the hits of a component take their turns. The line begins with the hits that no way enters,
// in the order of their first ways. Any other hit joins it after all that lead to it have had their
// turns. Returns false if that takes too long.
__device__ bool take_turns(const WalkthroughArgs& args, int32_t line) {
  WalkedHit* hits = args.hits;
  line = sort_list(
      line, [&](int32_t hit) -> int32_t& { return hits[hit].next_in_line; },
      [&](int32_t hit) { return hits[hit].first_way; });
  int32_t last = line;
  while (hits[last].next_in_line != none) last = hits[last].next_in_line;

  int steps_left = max_search_steps;
  for (int32_t hit = line; hit != none; hit = hits[hit].next_in_line) {
    if (!is_taken(args.tracks, hit)) {
      if (!find_longest_path(args, hit, steps_left)) return false;
      const auto successor = [&](int32_t on_path) { return hits[on_path].successor; };
      if (hits[hit].length > 1)
        take_path(args.tracks, hit, hits[hit].length, args.min_hits, successor);
    }
    for (int32_t way = hits[hit].first_way; way != none; way = args.ways[way].next) {
      const int32_t outer = args.ways[way].outer;
      if (--hits[outer].waits_for == 0) hits[last].next_in_line = outer, last = outer;
    }
  }
  return true;
}

// Takes the paths of the components that branch. Returns false if one is too large.
__device__ bool walk_components(const WalkthroughArgs& args, Grid& grid) {
  const Strided own_hits = each(args.graph.hit_count);
  keep_ways(args);
  grid.sync();
  bool usual = true;
  for (const int32_t hit : own_hits) {
    if (args.hits[hit].first_way == none) continue;
    usual = usual && count_ways(args, hit);
    if (usual) order_ways(args, hit);
  }
  if (grid.vote(!usual)) return false;
  for (const int32_t hit : own_hits) {
    WalkedHit& walked = args.hits[hit];
    if (walked.first_way != none && walked.waits_for == 0)
      walked.next_in_line = atomicExch(&args.components[args.parents[hit]].first_in_line, hit);
  }
  grid.sync();
  for (const int32_t root : own_hits) {
    const int32_t line = args.components[root].first_in_line;
    if (line != none) usual = usual && take_turns(args, line);
  }
  return !grid.vote(!usual);
}

}  // namespace

GRID_KERNEL(1024, 1) walkthrough(const __grid_constant__ WalkthroughArgs args) {
  Grid grid(args.grid);
  for (const int32_t hit : each(args.graph.hit_count)) {
    args.tracks.chain[hit] = {none, 0}, args.tracks.labels[hit] = none;
    args.links[hit] = {none, none, 0, 0}, args.best_ways[hit] = 0;
    args.hits[hit] = {none, 0, none, none};
    args.parents[hit] = hit, args.components[hit] = {none, 0};
  }
  const auto link = [&](int32_t index, OrientedEdge edge, float score) {
    args.edges[index] = edge;
    if (edge.inner == none) return;
    link_hits(args.links, edge, score, INFINITY);
    if (score >= args.th_min) atomic_max(args.best_ways[edge.inner], ranked(score, index));
  };
  if (!orient_edges(args.graph, grid, link)) return grid.report(Outcome::bad_input);

  const int32_t min_chain_hits = max(args.min_hits, shortest_unbranched_track);
  bool too_long = false;
  for (const int64_t hit : each(args.graph.hit_count))
    too_long |= !take_if_chain(args.links, args.tracks, hit, min_chain_hits);
  if (grid.vote(too_long) || !walk_components(args, grid)) return grid.report(Outcome::over_budget);
  write_tracks(args.tracks, grid, args.graph.hit_count);
}
