// The windows of a pooling op. Mirrors Windows in csrc/ops/pool.cpp.
//
// Definitions: the dtype Element; Rank, 2 or 3; Largest, or else the mean; Adaptive.
import lib.math;
import lib.memory;
import lib.planes;

typealias T = Element.Value;

// first, first + step, ..., before end.
struct Span {
  int first;
  int end;
  int step;
  int padded;  // its length with the padding
}

struct Axis {
  int size;
  int pooledSize;
  int window;
  int padding;
  int dilation;
  Divisor stride;

  // The window of output `o`, within the input.
  Span windowOf(int o) {
    if (Adaptive) {
      let first = rescale(o, size, pooledSize, 0);
      let end = rescale(o + 1, size, pooledSize, pooledSize - 1);
      return { first, end, 1, end - first };
    }
    let start = o * int(stride.value) - padding;
    let end = start + (window - 1) * dilation + 1;
    var first = max(start, 0);
    if (dilation > 1) first += (dilation - (first - start) % dilation) % dilation;
    return { first, min(end, size), dilation, min(end, size + padding) - start };
  }

  // The outputs whose windows reach over input `i`.
  Span covering(int i) {
    if (Adaptive) return { rescale(i, pooledSize, size, 0), rescale(i + 1, pooledSize, size, size - 1), 1, 0 };
    let past = i + padding - (window - 1) * dilation + int(stride.value) - 1;
    return { int(stride.quotient(max(past, 0))), min(int(stride.quotient(i + padding)) + 1, pooledSize), 1, 0 };
  }

  static int rescale(int i, int times, int over, int extra) { return int((int64_t(i) * times + extra) / over); }
}

struct Box {
  Span x;
  Span y;
  Span z;
}

float share(float sum, int count) { return math::divide(sum, float(count)); }
double share(double sum, int count) { return math::divide(sum, double(count)); }
int64_t share(int64_t sum, int count) { return math::truncDivide(sum, int64_t(count)); }
int share(int sum, int count) { return math::truncDivide(sum, count); }

struct Windows {
  Axis axes[Rank];
  int divisor;  // 0: count the elements
  int countsPadding;

  [ForceInline]
  Box of(int3 o) {
    let flat = Span(0, 1, 1, 1);
    return { axes[0].windowOf(o.x), axes[1].windowOf(o.y), Rank > 2 ? axes[Rank - 1].windowOf(o.z) : flat };
  }

  [ForceInline]
  Box covering(int3 i) {
    let flat = Span(0, 1, 1, 1);
    return { axes[0].covering(i.x), axes[1].covering(i.y), Rank > 2 ? axes[Rank - 1].covering(i.z) : flat };
  }

  // What PyTorch's indices count in.
  int flatten(int3 i) { return (i.z * axes[1].size + i.y) * axes[0].size + i.x; }

  T mean(T sum, Box box) {
    let padded = box.x.padded * box.y.padded * box.z.padded;
    let inside = (box.x.end - box.x.first) * (box.y.end - box.y.first) * (box.z.end - box.z.first);
    return share(sum, divisor != 0 ? divisor : max(countsPadding != 0 ? padded : inside, 1));
  }
}
