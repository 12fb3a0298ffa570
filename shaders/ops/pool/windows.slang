// The windows of a pooling op. Mirrors Windows in csrc/ops/pool/pool.cpp.
import lib.math;
import lib.memory;
import kernels.planes;

typealias Element = given::Element;
static const uint Rank = given::Rank;  // 2 or 3
static const bool Largest = given::Largest;  // or else the mean
static const bool Adaptive = given::Adaptive;
static const bool Fractional = given::Fractional;

typealias T = Element.Value;

float quotient(float sum, int count) { return math::divide(sum, float(count)); }
double quotient(double sum, int count) { return math::divide(sum, double(count)); }
int64_t quotient(int64_t sum, int count) { return math::truncDivide(sum, int64_t(count)); }
int quotient(int sum, int count) { return math::truncDivide(sum, count); }

T rounded(T x) { return roundTo<Element>(x); }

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

  // A fractional pool shifts its windows by a random `sample`, with the CPU's rounding.
  Span windowOf(int o, T sample) {
    let pitch = rounded(quotient(rounded(T(size - window)), max(pooledSize - 1, 1)));
    var first = int(rounded(rounded(rounded(T(o)) + sample) * pitch)) - int(rounded(sample * pitch));
    first = o == pooledSize - 1 ? size - window : clamp(first, 0, size - window);
    return { first, first + window, 1, window };
  }

  // The outputs whose windows reach over input `i`; in a fractional pool, those that may.
  Span covering(int i) {
    if (Fractional) {
      let slack = 2 + size / (Element.size == 2 ? 32 : 1 << 20);
      let span = max(size - window, 1);
      let end = rescale(i + slack, pooledSize - 1, span, 0) + 1;
      return { rescale(max(i - window - slack, 0), pooledSize - 1, span, 0), min(end, pooledSize), 1, 0 };
    }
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

struct Windows {
  Axis axes[Rank];
  int divisor;  // 0: count the elements
  int countsPadding;

  [ForceInline]
  Box of(int3 o) {
    let flat = Span(0, 1, 1, 1);
    return { axes[0].windowOf(o.x), axes[1].windowOf(o.y), Rank > 2 ? axes[Rank - 1].windowOf(o.z) : flat };
  }

  // `samples` has one for each axis: x first in two dimensions, and z first in three.
  [ForceInline]
  Box of(int3 o, Input<Element> samples) {
    let x = axes[0].windowOf(o.x, samples.load(Rank > 2 ? 2 : 0));
    let y = axes[1].windowOf(o.y, samples.load(1));
    return { x, y, Rank > 2 ? axes[Rank - 1].windowOf(o.z, samples.load(0)) : Span(0, 1, 1, 1) };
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
    return quotient(sum, divisor != 0 ? divisor : max(countsPadding != 0 ? padded : inside, 1));
  }
}
