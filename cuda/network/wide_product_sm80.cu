// The matrix product of a layer that cannot be fused, on any GPU from compute capability 8.0.
#include "network/wide_product.cuh"

using namespace network;

KERNEL(256, 1) wide_product_half(const __grid_constant__ LayerProductArgs args) {
  multiply_wide<Warps, true, 4, 1>(args);
}

KERNEL(384, 1) wide_product_float(const __grid_constant__ LayerProductArgs args) {
  multiply_wide<Warps, false, 2, 1>(args);
}
