// The kernels of wide_layers_sm80.cu and wide_product_sm80.cu, with the faster instructions of
// compute capability 9.0.
#include "network/fused_layers.cuh"
#include "network/wide_product.cuh"

using namespace network;

KERNEL(384, 1) hopper_fused_half(const __grid_constant__ FusedLayersArgs args) {
  run_layers<Warpgroups, true, 2, 4, 8>(args);
}

KERNEL(384, 1) hopper_fused_float(const __grid_constant__ FusedLayersArgs args) {
  run_layers<Warpgroups, false, 2, 4, 4>(args);
}

KERNEL(512, 1) hopper_product_half(const __grid_constant__ LayerProductArgs args) {
  multiply_wide<Warpgroups, true, 2, 2>(args);
}

KERNEL(384, 1) hopper_product_float(const __grid_constant__ LayerProductArgs args) {
  multiply_wide<Warpgroups, false, 2, 2>(args);
}
