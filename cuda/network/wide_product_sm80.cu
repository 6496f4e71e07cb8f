// The sums of one layer on the tensor cores, for weights that do not fit shared memory.
//
// A block takes 128 columns of the output, and each of its warps takes 32 rows. The weights of
// those columns stream through two slabs of shared memory: one is filled while the other is used.
// Blocks that run together take different columns of the same rows, so the inputs come from the L2
// cache.
#include "network/tensor_tile.cuh"

inline namespace go {

constexpr int32_t wide_columns = 128;
constexpr int32_t weight_slab_bytes = 32768;

}  // namespace go

namespace {

using namespace network;

template <bool half>
__device__ void multiply_wide(const LayerProductArgs& args) {
  constexpr int tile_groups = wide_columns / group_columns;
  using Sums = TensorTile<half, 4, tile_groups>;
  constexpr int slab_size = weight_slab_bytes / sizeof(Halves);
  constexpr int slab_groups = slab_size / Sums::weights_in_group;
  Halves* slabs = static_cast<Halves*>(aligned_shared_memory());
  const LayerInputs& inputs = args.inputs;

  int groups = 0;
  for (int i = 0; i < inputs.part_count; ++i) groups += Sums::groups_of(inputs.parts[i].matrix);
  const int weight_count = groups * Sums::weights_in_group;
  const int strips = (args.output.stride + wide_columns - 1) / wide_columns;
  const int block_rows = blockDim.x / warp_lanes * Sums::rows;
  const int64_t items = (inputs.rows + block_rows - 1) / block_rows * strips;

  RangeCheck check;
  for (const int64_t item : Strided{blockIdx.x, items, gridDim.x}) {
    const int strip = item % strips;
    const Halves* weights = static_cast<const Halves*>(args.weights) + strip * weight_count;
    const auto start_slab = [&](int slab) {
      const int first = slab * slab_size, left = weight_count - first;
      start_copying(slabs + slab % 2 * slab_size, weights + first, min(left, int{slab_size}));
    };
    __syncthreads();  // Every warp has finished with the slabs of the last item.
    start_slab(0);

    const int64_t first_row = item / strips * block_rows + threadIdx.x / warp_lanes * Sums::rows;
    Sums tile(first_row, inputs.rows, strip * tile_groups, check);
    tile.add(inputs, args.weight_scale);
    int done = 0;
#pragma unroll 1
    for (int i = 0; i < inputs.part_count; ++i) {
      const typename Sums::Reader reader(tile, inputs.parts[i]);
      const int part_groups = Sums::groups_of(inputs.parts[i].matrix);
      typename Sums::Inputs next = reader.read(0);
#pragma unroll 1
      for (int group = 0; group < part_groups; ++group, ++done) {
        const typename Sums::Operand operand = tile.operand(next);
        next = reader.read(min(group + 1, part_groups - 1));
        if (done % slab_groups == 0) {
          // After the barrier this slab is complete, and no warp still reads the other one.
          wait_for_copies();
          __syncthreads();
          start_slab(done / slab_groups + 1);
        }
        tile.multiply(operand, slabs + done % (2 * slab_groups) * Sums::weights_in_group);
      }
    }
    tile.add_bias(args.bias + strip * wide_columns, args.weight_scale);
    tile.write(args.output);
  }
  check.report(args.mailbox);
}

}  // namespace

// The bias and the weights are padded to a multiple of wide_columns.

KERNEL(256, 1) wide_product_half(const __grid_constant__ LayerProductArgs args) {
  multiply_wide<true>(args);
}

KERNEL(256, 1) wide_product_float(const __grid_constant__ LayerProductArgs args) {
  multiply_wide<false>(args);
}
