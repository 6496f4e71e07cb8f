// A hash table that finds where each id is first mentioned in a list. The ids stay in the list, and
// a slot holds only the index of a mention.
#pragma once

#include "core/kernel.cuh"

inline namespace go {

struct IdTable {
  int32_t* slots;
  uint64_t mask;      // the number of slots, minus 1
  uint32_t* slot_of;  // by mention; unsigned_none for one that is left out
};

}  // namespace go

// A barrier must follow before ids are entered.
__device__ inline void clear_ids(const IdTable& table, int64_t mentions) {
  for (const int64_t slot : each(table.mask + 1)) table.slots[slot] = none;
  for (const int64_t mention : each(mentions)) table.slot_of[mention] = unsigned_none;
}

// Leaves the lowest mention of an id in the id's slot. Returns false if too many ids collide.
template <class IdAt>
__device__ bool enter_id(const IdTable& table, int32_t mention, IdAt id_at) {
  constexpr int max_probes = 1024;
  const int64_t id = id_at(mention);
  const uint64_t hash = scramble(id);
  for (int probe = 0; probe < max_probes; ++probe) {
    const uint32_t slot = (hash + probe * (hash >> 32 | 1)) & table.mask;
    int32_t found = table.slots[slot];
    if (found == none) found = atomicCAS(&table.slots[slot], none, mention);
    if (found != none && id_at(found) != id) continue;
    if (found > mention) atomicMin(&table.slots[slot], mention);
    return table.slot_of[mention] = slot, true;
  }
  return false;
}

// The lowest mention of the same id, or none for a mention that was left out. A barrier must come
// between entering the ids and this.
__device__ inline int32_t first_mention(const IdTable& table, int64_t mention) {
  const uint32_t slot = table.slot_of[mention];
  return slot == unsigned_none ? none : table.slots[slot];
}
