// Batch normalisation with an event's own statistics: the scale and the shift of each column.
//
// The rows are cut into bands whose number depends only on the matrix, and the bands are added in a
// fixed order. So the result is the same on every run.
#include "core/block.cuh"
#include "network/matrix.cuh"

inline namespace go {

struct ColumnMoments {
  double sum;
  double squares;
};

struct BatchStatisticsArgs {
  NetworkMatrix input;
  int64_t rows;
  int64_t band_rows;
  int32_t bands;
  ColumnMoments* moments;  // of each column, for each band
  const float* learned;    // a padded row of gains, and then one of shifts
  float* affine;           // the result, in the same layout
  Mailbox* mailbox;
};

}  // namespace go

namespace {

using namespace network;

// Most GPUs are slow in float64, so a few rows at a time are summed in float32. They are measured
// from the first of them, which keeps a small variance accurate beside a large mean.
template <bool half>
__device__ void sum_bands(const BatchStatisticsArgs& args) {
  constexpr int batch = 8;
  const int vectors = vectors_in_row(args.input);
  for (const int64_t item : each(int64_t{args.bands} * vectors)) {
    const int band = item / vectors, vector = item % vectors;
    const int64_t limit = min((band + 1) * args.band_rows, args.rows);
    ColumnMoments moments[8] = {};
    for (int64_t first = band * args.band_rows; first < limit; first += batch) {
      const int count = min(limit - first, int64_t{batch});
      Stored<half> rows[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        rows[i] = row_of<half>(args.input, first + (i < count ? i : 0))[vector];
      }
#pragma unroll
      for (int c = 0; c < 8; ++c) {
        const float origin = widen(rows[0]).value[c];
        float sum = 0, squares = 0;
#pragma unroll
        for (int i = 1; i < batch; ++i) {
          const float distance = widen(rows[i]).value[c] - origin;
          sum += distance, squares = fmaf(distance, distance, squares);
        }
        const double total = fma(double(count), double(origin), double(sum));
        moments[c].sum += total;
        moments[c].squares += fma(double(origin), total + sum, double(squares));
      }
    }
    for (int c = 0; c < 8; ++c) args.moments[(8 * vector + c) * args.bands + band] = moments[c];
  }
}

}  // namespace

KERNEL(256, 2) sum_column_bands(const BatchStatisticsArgs args) {
  args.input.half ? sum_bands<true>(args) : sum_bands<false>(args);
}

// A block takes one column at a time.
KERNEL(256, 4) finish_batch_statistics(const BatchStatisticsArgs args) {
  const int stride = args.input.stride;
  RangeCheck check;
  for (int column = blockIdx.x; column < stride; column += gridDim.x) {
    double sum = 0, squares = 0;
    for (int band = threadIdx.x; band < args.bands; band += blockDim.x) {
      const ColumnMoments moments = args.moments[column * args.bands + band];
      sum += moments.sum, squares += moments.squares;
    }
    const double mean = block_reduce(sum, cg::plus<double>()) / args.rows;
    const double variance = block_reduce(squares, cg::plus<double>()) / args.rows - mean * mean;
    if (threadIdx.x != 0) continue;
    check.require_finite(variance);
    const double scale = args.learned[column] / sqrt(fmax(variance, 0.0) + 6e-5);
    args.affine[column] = scale;
    args.affine[stride + column] = args.learned[stride + column] - mean * scale;
  }
  check.report(args.mailbox);
}
