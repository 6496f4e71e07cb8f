// Derives a hit's r, phi, eta or distance from other columns. The Go side is
// gocore/internal/columns.
#include "core/kernel.cuh"

inline namespace go {

enum class Derivation : int32_t { length, azimuth, pseudorapidity };

struct DeriveColumnArgs {
  Derivation derivation;
  Reals from[3];  // The third may be null.
  int64_t hits;
  void* output;
  bool wide;
};

}  // namespace go

KERNEL(256, 4) derive_column(const DeriveColumnArgs args) {
  for (const int64_t hit : each(args.hits)) {
    const double a = at(args.from[0], hit), b = at(args.from[1], hit);
    const double c = args.from[2].data ? at(args.from[2], hit) : 0;
    const double value = args.derivation == Derivation::length    ? sqrt(a * a + b * b + c * c)
                         : args.derivation == Derivation::azimuth ? atan2(b, a)
                                                                  : asinh(b / a);
    if (args.wide) {
      static_cast<double*>(args.output)[hit] = value;
    } else {
      static_cast<float*>(args.output)[hit] = value;
    }
  }
}
