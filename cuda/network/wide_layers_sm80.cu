// The fused kernels for layers of 65 to 128 columns, on any GPU from compute capability 8.0.
#include "network/fused_layers.cuh"

using namespace network;

KERNEL(384, 1) fused_half_128(const __grid_constant__ FusedLayersArgs args) {
  run_layers<Warps, true, 2, 4, 4>(args);
}

KERNEL(384, 1) fused_float_128(const __grid_constant__ FusedLayersArgs args) {
  run_layers<Warps, false, 2, 4, 4>(args);
}
