// Several layers of up to 128 columns in one kernel, on the tensor cores.
//
// A block copies the weights of all the layers into shared memory once. After that its warps never
// wait for each other, so one warp's loads overlap the products of the others. Each warp takes a
// tile of rows through all the layers in its registers, and writes only the last one's result.
#include "network/tensor_tile.cuh"

inline namespace go {

struct FusedLayer {
  const float* bias;
  LayerFinish finish;
  float weight_scale;
};

// The output may be an input that has no `rows`, because a lane writes only what it has read.
struct FusedLayersArgs {
  LayerInputs inputs;    // of the first layer
  const void* weights;   // of all the layers, one after the other
  int32_t weight_bytes;  // Shared memory holds these, and three rows of floats for each layer.
  int32_t layer_count;
  FusedLayer layers[8];
  NetworkMatrix output;
  Mailbox* mailbox;
};

}  // namespace go

namespace {

using namespace network;

// Gives each layer a row of biases, one of scales and one of shifts, as wide as the tile.
__device__ void copy_column_values(const FusedLayersArgs& args, int columns, float* to) {
#pragma unroll 1
  for (int i = threadIdx.x; i < args.layer_count * columns; i += blockDim.x) {
    const FusedLayer& layer = args.layers[i / columns];
    const int column = i % columns, width = layer.finish.width;
    const int stride = (width + group_columns - 1) / group_columns * group_columns;
    const float* affine = column < width ? layer.finish.affine : nullptr;
    float* own = to + 3 * (i - column) + column;
    own[0] = column < width ? layer.bias[column] : 0;
    own[columns] = affine ? affine[column] : 0;
    own[2 * columns] = affine ? affine[stride + column] : 0;
  }
}

// Returns where the second layer's weights begin.
template <int Groups, class Sums>
__device__ const Halves* multiply_parts(Sums& tile, const LayerInputs& inputs,
                                        const Halves* weights) {
#pragma unroll 1
  for (int i = 0; i < inputs.part_count; ++i) {
    const typename Sums::Reader reader(tile, inputs.parts[i]);
    const int groups = Sums::groups_of(inputs.parts[i].matrix);
#pragma unroll 1
    for (int first = 0; first < groups; first += Groups) {
      // Several groups are read before the first is used, to keep more loads in flight.
      typename Sums::Inputs read[Groups];
#pragma unroll
      for (int g = 0; g < Groups; ++g) read[g] = reader.read(min(first + g, groups - 1));
#pragma unroll
      for (int g = 0; g < Groups; ++g) {
        if (g > 0 && first + g >= groups) break;
        tile.multiply(tile.operand(read[g]), weights);
        weights += Sums::weights_in_group;
      }
    }
  }
  return weights;
}

template <bool half, int Rows, int Groups>
__device__ void run_layers(const FusedLayersArgs& args) {
  using Sums = TensorTile<half, Rows, Groups>;
  Halves* all_weights = static_cast<Halves*>(aligned_shared_memory());
  const int weight_count = args.weight_bytes / sizeof(Halves);
  float* column_values = reinterpret_cast<float*>(all_weights + weight_count);
  start_copying(all_weights, static_cast<const Halves*>(args.weights), weight_count);
  copy_column_values(args, Sums::columns, column_values);
  wait_for_copies();
  __syncthreads();

  RangeCheck check;
  for (const int64_t index : each_for_warp((args.inputs.rows + Sums::rows - 1) / Sums::rows)) {
    Sums tile(index * Sums::rows, args.inputs.rows, 0, check);
    tile.add(args.inputs, args.layers[0].weight_scale);
    const Halves* weights = multiply_parts<Groups>(tile, args.inputs, all_weights);
#pragma unroll 1
    for (int layer = 0;; weights += Groups * Sums::weights_in_group) {
      const float* bias = column_values + 3 * layer * Sums::columns;
      tile.add_bias(bias, args.layers[layer].weight_scale);
      tile.finish(args.layers[layer].finish, bias + Sums::columns);
      if (++layer == args.layer_count) break;
      tile.multiply_again(weights);
    }
    // Lanes past the last row have read it too, and must be done before its owner overwrites it.
    this_warp().sync();
    tile.write(args.output);
  }
  check.report(args.mailbox);
}

}  // namespace

// Each has the most threads for which ptxas spills next to nothing.

KERNEL(256, 2) fused_half_32(const __grid_constant__ FusedLayersArgs args) {
  run_layers<true, 4, 1>(args);
}

KERNEL(512, 1) fused_half_64(const __grid_constant__ FusedLayersArgs args) {
  run_layers<true, 2, 2>(args);
}

KERNEL(384, 1) fused_half_128(const __grid_constant__ FusedLayersArgs args) {
  run_layers<true, 2, 4>(args);
}

KERNEL(256, 3) fused_float_32(const __grid_constant__ FusedLayersArgs args) {
  run_layers<false, 2, 1>(args);
}

KERNEL(512, 1) fused_float_64(const __grid_constant__ FusedLayersArgs args) {
  run_layers<false, 2, 2>(args);
}

KERNEL(384, 1) fused_float_128(const __grid_constant__ FusedLayersArgs args) {
  run_layers<false, 2, 4>(args);
}
