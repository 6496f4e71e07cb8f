// A warp's tile of a layer's sums, which stays in registers and is multiplied on the tensor cores.
//
// mma.m16n8k16 spreads a row over four lanes, and gives each lane two rows that are eight apart.
// The order of the columns does not matter, as long as the weights are permuted to match. So in
// each group of 32 columns, a lane owns the eight that it can read with 16-byte loads. It owns the
// same eight of a layer's inputs and of its sums. Rows therefore go straight from global memory
// into the operands, and one layer's sums become the next one's operands without leaving their
// lane. gocore/network/fragments.go permutes the weights.
//
// For float32, each number is split into a float16 and a float16 remainder. Three of the four
// products then give about 22 bits. Two scalings by powers of two keep the remainders clear of
// float16's subnormal range: the weights are scaled up in advance, and an input's remainder is
// scaled up by 2^11 while the weight that it meets is scaled down.
#pragma once

#include "core/block.cuh"
#include "network/layer.cuh"

namespace network {

// Rows is the number of rows that a lane has a share of, so the tile has 8 * Rows. Groups is the
// number of groups of 32 columns.
template <bool half, int Rows, int Groups>
class TensorTile {
 public:
  static constexpr int rows = 8 * Rows, columns = group_columns * Groups;
  // The weights of one group of inputs take this many Halves: one or two for each of a warp's
  // lanes, and for each eight columns of the tile.
  static constexpr int pieces = half ? 1 : 2, weights_in_group = 4 * Groups * pieces * warp_lanes;

  // One group of columns, as it was read, and as the tensor cores take it.
  struct Inputs {
    Stored<half> row[Rows];
  };
  struct Operand {
    Halves high[Rows], low[Rows];
  };

  // Where this lane's rows of a term begin.
  class Reader {
   public:
    __device__ Reader(const TensorTile& tile, const LayerTerm& term) {
      for (int r = 0; r < Rows; ++r) {
        // A tile that passes the last row repeats it, so every lane computes with real values.
        rows_[r] = row_of<half>(term.matrix, row_in(term, min(tile.row(r), tile.row_count_ - 1)));
      }
    }

    __device__ Inputs read(int group) const {
      Inputs inputs;
      for (int r = 0; r < Rows; ++r) {
        if constexpr (half) {
          inputs.row[r] = rows_[r][4 * group + place()];
        } else {
          inputs.row[r] = own_columns(rows_[r]->value, group);
        }
      }
      return inputs;
    }

   private:
    const Stored<half>* rows_[Rows];
  };

  __device__ TensorTile(int64_t first_row, int64_t row_count, int first_group, RangeCheck& check)
      : first_row_(first_row + threadIdx.x % warp_lanes / 4),
        row_count_(row_count),
        first_group_(first_group),
        check_(check) {
    clear();
  }

  __device__ static int groups_of(NetworkMatrix matrix) {
    return uint32_t(matrix.stride) / group_columns;
  }

  // Adds a layer's addends, in the scale of its weights.
  __device__ void add(const LayerInputs& inputs, float weight_scale) {
#pragma unroll 1
    for (int i = 0; i < inputs.addend_count; ++i) {
      const Reader reader(*this, inputs.addends[i]);
      const int present = groups_of(inputs.addends[i].matrix) - first_group_;
      // Groups that are missing repeat the last one, so that no branch holds the loads back.
      Inputs addend[Groups];
#pragma unroll
      for (int g = 0; g < Groups; ++g) addend[g] = reader.read(first_group_ + min(g, present - 1));
      for_each_vector([&](int r, int g) {
        const Floats values = widen(addend[g].row[r]);
        const float scale = g < present ? weight_scale : 0;
        for (int c = 0; c < 8; ++c) sum(r, g, c) = fmaf(values.value[c], scale, sum(r, g, c));
      });
    }
  }

  __device__ Operand operand(const Inputs& inputs) {
    Operand result;
    for (int r = 0; r < Rows; ++r) split(inputs.row[r], result.high[r], result.low[r]);
    return result;
  }

  // Adds the product of one group of inputs and its weights, which are in shared memory.
  __device__ void multiply(const Operand& a, const Halves* weights) {
    weights += threadIdx.x % warp_lanes;
#pragma unroll
    for (int g = 0; g < Groups; ++g, weights += 4 * pieces * warp_lanes) {
      Halves b[4];
      if constexpr (!half) {
        for (int j = 0; j < 4; ++j) b[j] = weights[(2 * j + 1) * warp_lanes];
        multiply_group(g, a.high, b);
      }
      for (int j = 0; j < 4; ++j) b[j] = weights[pieces * j * warp_lanes];
      multiply_group(g, a.high, b);
      if constexpr (!half) {
        const __half2 down = __floats2half2_rn(1 / remainder_scale, 1 / remainder_scale);
        for (Halves& fragment : b) {
          for (uint32_t& pair : fragment.pair) pair = as_bits(__hmul2(as_half2(pair), down));
        }
        multiply_group(g, a.low, b);
      }
    }
  }

  // Replaces the tile by its product with the next layer's weights.
  __device__ void multiply_again(const Halves* weights) {
    Operand operands[Groups];
    for_each_vector(
        [&](int r, int g) { split(sums_[r][g], operands[g].high[r], operands[g].low[r]); });
    clear();
#pragma unroll
    for (int g = 0; g < Groups; ++g) multiply(operands[g], weights + g * weights_in_group);
  }

  // Undoes the scale of the weights, and adds a bias that has all of the tile's columns.
  __device__ void add_bias(const float* bias, float weight_scale) {
    const float unscale = half ? 1 : 1 / weight_scale;
    for_each_vector([&](int r, int g) {
      const Floats own = own_columns(bias, g);
      for (int c = 0; c < 8; ++c) sum(r, g, c) = fmaf(sum(r, g, c), unscale, own.value[c]);
    });
  }

  // The tile must hold whole rows. `affine` has the scales and shifts of all its columns.
  __device__ void finish(const LayerFinish& how, const float* affine) {
    if (how.layer_norm) normalise_rows(how.width);
    if (how.affine) {
      for_each_vector([&](int r, int g) {
        const Floats scale = own_columns(affine, g), shift = own_columns(affine + columns, g);
        for (int c = 0; c < 8; ++c) {
          sum(r, g, c) = fmaf(sum(r, g, c), scale.value[c], shift.value[c]);
        }
      });
    }
    activate<half>(how.activation, [&](auto function) {
      for_each_vector([&](int r, int g) {
#pragma unroll
        for (int c = 0; c < 8; ++c) sum(r, g, c) = function(sum(r, g, c));
      });
    });
  }

  __device__ void write(NetworkMatrix output) {
    for_each_vector([&](int r, int g) {
      const int group = first_group_ + g;
      if (row(r) >= row_count_ || group >= groups_of(output)) return;
      if constexpr (half) {
        row_of<true>(output, row(r))[4 * group + place()] = check_.narrow(sums_[r][g]);
      } else {
        Four* to = reinterpret_cast<Four*>(row_of<false>(output, row(r)));
        for (const float value : sums_[r][g].value) check_.require_finite(value);
        to[four_at(group, 0)] = {sum(r, g, 0), sum(r, g, 1), sum(r, g, 2), sum(r, g, 3)};
        to[four_at(group, 1)] = {sum(r, g, 4), sum(r, g, 5), sum(r, g, 6), sum(r, g, 7)};
      }
    });
  }

 private:
  static constexpr float remainder_scale = 2048;

  struct alignas(16) Four {
    float a, b, c, d;
  };

  // Which of a row's four lanes this one is.
  __device__ static int place() { return threadIdx.x % 4; }

  // A lane's eight columns are adjacent in float16. In float32 they are two runs of four, so that
  // each load of the row's lanes covers 64 adjacent bytes.
  __device__ static int four_at(int group, int which) {
    return 8 * group + (half ? 2 * place() + which : 4 * which + place());
  }

  __device__ static Floats own_columns(const float* row, int group) {
    const Four* fours = reinterpret_cast<const Four*>(row);
    const Four x = fours[four_at(group, 0)], y = fours[four_at(group, 1)];
    return {{x.a, x.b, x.c, x.d, y.a, y.b, y.c, y.d}};
  }

  // The loops must be unrolled, because only constant indices keep the sums in registers.
  template <class Visit>
  __device__ static void for_each_vector(Visit visit) {
#pragma unroll
    for (int g = 0; g < Groups; ++g) {
#pragma unroll
      for (int r = 0; r < Rows; ++r) visit(r, g);
    }
  }

  __device__ int64_t row(int r) const { return first_row_ + 8 * r; }

  __device__ float& sum(int r, int g, int c) { return sums_[r][g].value[c]; }

  __device__ void clear() {
    for_each_vector([&](int r, int g) { sums_[r][g] = {}; });
  }

  __device__ void split(const Halves& values, Halves& high, Halves&) { high = values; }

  __device__ void split(const Floats& values, Halves& high, Halves& low) {
    high = check_.narrow(values);
    if constexpr (!half) {
      Floats rest = widen(high);
      for (int c = 0; c < 8; ++c) {
        rest.value[c] = (values.value[c] - rest.value[c]) * remainder_scale;
      }
      low = RangeCheck().narrow(rest);  // A remainder fits if its value did.
    }
  }

  // 32 inputs are two steps of 16. The weights b[j] make each lane's sums 2 j and 2 j + 1.
  __device__ void multiply_group(int g, const Halves (&a)[Rows], const Halves (&b)[4]) {
#pragma unroll
    for (int p = 0; p < 4; p += 2) {
#pragma unroll
      for (int r = 0; r < Rows; r += 2) {
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          mma_m16n8k16(sum(r, g, 2 * j), sum(r, g, 2 * j + 1), sum(r + 1, g, 2 * j),
                       sum(r + 1, g, 2 * j + 1), a[r].pair[p], a[r + 1].pair[p], a[r].pair[p + 1],
                       a[r + 1].pair[p + 1], b[j].pair[p], b[j].pair[p + 1]);
        }
      }
    }
  }

  __device__ void normalise_rows(int width) {
    const Warp warp = this_warp();
    float factors[Rows] = {};
    for_each_vector([&](int r, int g) {
      for (const float x : sums_[r][g].value) factors[r] = fmaf(x, x, factors[r]);
    });
#pragma unroll
    for (float& squares : factors) {
      squares += warp.shfl(squares, warp.thread_rank() ^ 1);
      squares += warp.shfl(squares, warp.thread_rank() ^ 2);
      squares = layer_norm_factor(squares, width, check_);
    }
    for_each_vector([&](int r, int g) {
      for (float& x : sums_[r][g].value) x *= factors[r];
    });
  }

  Floats sums_[Rows][Groups];
  int64_t first_row_, row_count_;
  int first_group_;
  RangeCheck& check_;
};

// Starts to copy weights into shared memory, by the whole block.
__device__ inline void start_copying(Halves* to, const Halves* from, int count) {
#pragma unroll 1
  for (int i = threadIdx.x; i < count; i += blockDim.x) start_copy(to + i, from + i);
}

}  // namespace network
