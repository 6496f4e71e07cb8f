// The table of an event's particles, which every way of counting begins with. The CPU's form is in
// gocore/matching/particles.go.
//
// Particle ids are mentioned by the hits, then by the contributions to measurements, and then by
// the list of particles. The particles get their rows in the order of their first mentions.
#pragma once

#include "ops/merge_sort.cuh"
#include "tracking/id_table.cuh"
#include "tracking/noise.cuh"

inline namespace go {

constexpr int32_t max_variables = 8;

struct ParticleRow {
  int64_t id;
  int32_t first_mention;
  int32_t owned_hits;
  int32_t hits;  // the same, unless contributions are counted in place of hits
  int32_t tracks;
  int32_t listed;  // its row in the list of particles, or none
  bool is_target;
  bool leads_fake;
};

// Where the list of particles comes from. Without ids, it is the hits' ids in ascending order.
enum class ParticleListing : int32_t { absent, given, signed_order, unsigned_order };

struct Census {
  Integers particle_ids;
  Integers contributed_ids;
  Integers listed_ids;
  int32_t hit_count;
  int32_t contribution_count;
  int32_t listed_count;
  ParticleListing listing;
  NoiseRule noise;
  bool noise_is_particle;
  bool counts_contributions;
  bool list_marks_targets;

  const uint8_t* target;         // by hit, or null
  const uint8_t* listed_target;  // by row of the list
  int32_t min_particle_hits;

  Reals variables[8];
  int32_t variable_count;
  const float* x;  // If these are not null, the hits' pseudorapidity is one more variable.
  const float* y;
  const float* z;

  IdTable ids;
  int32_t* rows;         // by first mention
  int32_t* owners;       // each hit's row, or none
  uint64_t* sorted_ids;  // room for twice the list, if that has no ids
  void* tables;          // the particles' rows, each variable's means, and then the tracks' rows
};

}  // namespace go

// Takes the census, and then holds its result. Every thread must call take() and has the same copy.
class ParticleTable {
 public:
  __device__ explicit ParticleTable(const Census& census) : c_(census) {
    static_assert(sizeof(census.variables) == max_variables * sizeof(Reals));
  }

  // Returns false if some thread does not find the input `usual`, or if the truth is bad or
  // unusual. It begins and ends with a barrier.
  __device__ bool take(Grid& grid, bool usual) {
    clear_ids(c_.ids, mentions());
    grid.sync();
    if (!enter_mentions(grid, usual)) return false;
    number_particles(grid);
    for (const int32_t hit : each(c_.hit_count)) usual &= count_hit(hit);
    for (const int64_t i : each(c_.contribution_count)) {
      if (const int32_t row = row_of(c_.hit_count + i); row != none)
        atomicAdd(&(*this)[row].hits, 1);
    }
    if (c_.listing == ParticleListing::given) {
      for (const int32_t listed : each(c_.listed_count)) usual &= note_listed(listed);
    }
    if (c_.noise_is_particle) sum_noise_variables(grid);
    if (grid.vote(!usual)) return false;
    return c_.listing < ParticleListing::signed_order || list_by_id(grid);
  }

  __device__ int32_t size() const { return size_; }

  __device__ ParticleRow& operator[](int64_t row) const {
    return static_cast<ParticleRow*>(c_.tables)[row];
  }

  // The row of the particle that a hit or a contribution mentions, or none.
  __device__ int32_t row_of(int64_t mention) const {
    const int32_t first = first_mention(c_.ids, mention);
    return first == none ? none : c_.rows[first];
  }

  // Works out a particle's means and whether it is a target. It is called once for each row.
  __device__ ParticleRow& complete(int32_t row) const {
    ParticleRow& particle = (*this)[row];
    for (int variable = 0; variable < variables(); ++variable) {
      double& sum = mean(variable, row);
      sum = particle.owned_hits == 0
                ? double(NAN)
                : variable_at(variable, particle.first_mention) + sum / particle.owned_hits;
    }
    const bool is_marked =
        !c_.list_marks_targets || (particle.listed != none && c_.listed_target[particle.listed]);
    particle.is_target &= is_marked && particle.hits >= c_.min_particle_hits;
    return particle;
  }

  // The memory after the particles' rows and means.
  __device__ void* end() const { return &mean(variables(), 0); }

 private:
  __device__ int32_t first_listed() const { return c_.hit_count + c_.contribution_count; }

  __device__ int32_t mentions() const {
    return first_listed() + (c_.listing == ParticleListing::given ? c_.listed_count : 0);
  }

  // All ids of noise count as one, apart from those in the list.
  __device__ int64_t id_at(int32_t mention) const {
    if (mention >= first_listed()) return at(c_.listed_ids, mention - first_listed());
    const int64_t id = mention < c_.hit_count ? at(c_.particle_ids, mention)
                                              : at(c_.contributed_ids, mention - c_.hit_count);
    return is_noise(c_.noise, id) ? c_.noise.id : id;
  }

  __device__ bool is_noise_at(int32_t mention) const {
    return mention < first_listed() && id_at(mention) == c_.noise.id;
  }

  __device__ int variables() const { return c_.variable_count + (c_.x != nullptr); }

  __device__ double& mean(int variable, int32_t row) const {
    return reinterpret_cast<double*>(&(*this)[size_])[int64_t{variable} * size_ + row];
  }

  __device__ double variable_at(int variable, int32_t hit) const {
    if (variable < c_.variable_count) return at(c_.variables[variable], hit);
    const double x = c_.x[hit], y = c_.y[hit];
    return float(asinh(c_.z[hit] / sqrt(x * x + y * y)));
  }

  __device__ bool enter_mentions(Grid& grid, bool usual) const {
    uint32_t flags = 0;
    for (const int32_t mention : each(mentions())) {
      if (mention < c_.hit_count) flags |= noise_flags(at(c_.particle_ids, mention));
      if (c_.noise_is_particle || !is_noise_at(mention))
        usual &= enter_id(c_.ids, mention, [&](int32_t other) { return id_at(other); });
    }
    flags = grid.vote(flags | !usual);
    return !(flags & 1) && !is_in_doubt(c_.noise, flags);
  }

  // A particle that only the list mentions gets a row if it can be a target without any hits.
  __device__ int32_t mentions_with_rows() const {
    return c_.min_particle_hits <= 0 ? mentions() : first_listed();
  }

  __device__ void number_particles(Grid& grid) {
    const auto is_first = [&](int32_t mention) {
      return first_mention(c_.ids, mention) == mention;
    };
    size_ = grid.scan(mentions_with_rows(), is_first, [&](int32_t mention, int32_t row) {
      if (!is_first(mention)) return;
      c_.rows[mention] = row;
      (*this)[row] = {id_at(mention), mention, 0, 0, 0, none, !c_.target, false};
    });
    for (const int64_t i : each(int64_t{size_} * variables())) (&mean(0, 0))[i] = 0;
    grid.sync();
  }

  // A mean sums the departures from the first hit's value, so that a constant comes back exactly.
  __device__ static double departure(double value, double base) {
    return value == base ? 0 : value - base;
  }

  // Counts a hit for its particle. The departures of a few floats add up exactly in a double, in
  // any order. It returns false for a double that varies, whose sum would depend on the threads.
  __device__ bool count_hit(int32_t hit) const {
    const int32_t row = c_.owners[hit] = row_of(hit);
    if (row == none) return true;
    ParticleRow& particle = (*this)[row];
    atomicAdd(&particle.owned_hits, 1);
    if (!c_.counts_contributions) atomicAdd(&particle.hits, 1);
    const bool is_noise = is_noise_at(hit);
    if (c_.target && c_.target[hit] && !is_noise) particle.is_target = true;
    const int32_t first = particle.first_mention;
    bool repeatable = true;
    for (int variable = 0; variable < variables() && hit != first; ++variable) {
      const double value = variable_at(variable, hit), base = variable_at(variable, first);
      if (value != base && !is_noise) atomicAdd(&mean(variable, row), departure(value, base));
      repeatable &= !(fabs(value - base) > 0) || (float(value) == value && float(base) == base);
    }
    return repeatable;
  }

  // Noise has too many hits for an exact sum, so they are added in a fixed order.
  __device__ void sum_noise_variables(Grid& grid) const {
    if (variables() == 0) return;
    uint32_t noise_hit = 0;  // any one, plus 1
    for (const int32_t hit : each(c_.hit_count)) noise_hit = is_noise_at(hit) ? hit + 1 : noise_hit;
    noise_hit = grid.reduce(noise_hit, Larger{});
    if (noise_hit == 0) return;
    const int32_t row = row_of(noise_hit - 1), first = (*this)[row].first_mention;
    for (int variable = 0; variable < variables(); ++variable) {
      double sum = 0;
      for (const int32_t hit : each(c_.hit_count)) {
        if (c_.owners[hit] == row)
          sum += departure(variable_at(variable, hit), variable_at(variable, first));
      }
      sum = grid.reduce(sum, cg::plus<double>());
      if (thread_rank() == 0) mean(variable, row) = sum;
    }
  }

  // Notes a row of the list at its particle. Returns false if the list has the id twice.
  __device__ bool note_listed(int32_t listed) const {
    const int32_t mention = first_listed() + listed, first = first_mention(c_.ids, mention);
    if (first >= mentions_with_rows()) return first == mention;
    return atomicExch(&(*this)[c_.rows[first]].listed, listed) == none;
  }

  // Lists the particles that own hits by ascending id. Returns false if the list has another
  // length.
  __device__ bool list_by_id(Grid& grid) const {
    const auto is_listed = [&](int64_t row) {
      return (*this)[row].owned_hits > 0 && (*this)[row].id != c_.noise.id;
    };
    const auto key_of = [&](int64_t row) -> uint64_t {
      return (*this)[row].id ^ (c_.listing == ParticleListing::signed_order ? INT64_MIN : 0);
    };
    const int64_t count = c_.listed_count;
    const int64_t found = grid.scan(size_, is_listed, [&](int64_t row, int64_t place) {
      if (is_listed(row) && place < count) c_.sorted_ids[place] = key_of(row);
    });
    if (found != count) return false;
    grid.sync();
    const auto whole_list = [&](uint64_t) { return Span{0, count}; };
    const uint64_t* sorted =
        merge_sort(c_.sorted_ids, c_.sorted_ids + count, count, count - 1, grid, whole_list);
    if (!sorted) return false;
    for (const int64_t row : each(size_)) {
      if (is_listed(row)) (*this)[row].listed = count_below(sorted, count, key_of(row));
    }
    return grid.sync(), true;
  }

  const Census& c_;
  int32_t size_ = 0;
};
