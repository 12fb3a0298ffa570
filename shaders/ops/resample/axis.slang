// Which inputs an output of an interpolation reads along one axis, and with what weights. Mirrors Axis in
// csrc/ops/resample/interpolate.cpp.
import lib.cubic;
import lib.math;
import lib.memory;
import kernels.planes;

typealias Real = given::Real;  // in which to compute
static const uint Taps = given::Taps;  // 1 (nearest), 2 (linear) or 4 (cubic)
static const bool Antialias = given::Antialias;

typealias T = Real.Value;

// Inputs first, first + 1, ..., before end. Those beyond an edge stand for the element at the edge.
struct Footprint {
  int first;
  int end;
  T center;
  T zoom;  // of the filter

  T weight(int i) {
    if (Taps == 1) return 1;
    let distance = math::abs((T(i) - center) * zoom);
    return Taps == 2 ? max(1 - distance, T(0)) : cubic(distance, Antialias ? T(-0.5) : T(-0.75));
  }
}

struct Axis {
  // Output o lies at (o + before) * scale - after.
  Scalar<Real> scale;
  float before;
  float after;
  int size;
  int resampledSize;

  int clamp(int i) { return ::clamp(i, 0, size - 1); }

  Footprint footprint(int o) {
    if (Taps == 1) {
      let nearest = clamp(int((float(o) + before) * float(scale.value)));
      return { nearest, nearest + 1, 0, 1 };
    }
    if (Antialias) {
      let middle = (T(o) + 0.5) * scale.value;
      let first = max(int(middle - reach() + 0.5), 0);
      return { first, min(int(middle + reach() + 0.5), size), middle - 0.5, math::divide(T(1), max(scale.value, T(1))) };
    }
    var center = fma(T(o) + before, scale.value, T(-after));
    if (Taps == 2) center = max(center, T(0));
    let whole = min(int(math::floor(center)), size - 1);
    return { whole + 1 - int(Taps) / 2, whole + 1 + int(Taps) / 2, min(center, T(whole + 1)), 1 };
  }

  // How far from an output's place its inputs may lie.
  T reach() { return T(Taps) / 2 * (Antialias ? max(scale.value, T(1)) : T(1)); }
}
