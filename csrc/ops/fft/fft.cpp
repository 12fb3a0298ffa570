// Fourier transforms, one dimension at a time. Mirrors shaders/ops/fft/fft.slang.
#include "generated/fft/fft.h"

#include <ATen/ops/view_as_complex.h>

#include <bit>
#include <numeric>

#include "kernels/copy.h"
#include "runtime/launch.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// A thread's share of its group's numbers, which fill 32 KiB.
constexpr int64_t kBytesPerThread = 128;
// Lines that are dense need no more threads together. 16384 real ones of 1024 take 81 us on an H100, and 89
// in groups of 256.
constexpr int64_t kMinGroupSize = 64;
// A line that doesn't fit takes several passes, each with neighbouring transforms enough to read 32 bytes
// together. A short line has as many threads, for the same reason.
constexpr int64_t kMinNeighbours = 4;
// The largest factor whose butterfly a thread does in registers.
constexpr int64_t kLargestButterfly = 16;
// A larger prime p costs p products for each number. Above this, Bluestein's three transforms cost less.
constexpr int64_t kLargestPrime = 127;
// About what a number costs in a step or in moving, and for each unit of a large prime, in operations.
constexpr double kStepCost = 40, kLargePrimeCost = 16;

using Factors = c10::SmallVector<int64_t, 12>;

// In ascending order. Null if one is too large.
std::optional<Factors> primes_of(int64_t n) {
  Factors primes;
  for (int64_t prime = 2; prime <= kLargestPrime && n > 1; ++prime) {
    for (; n % prime == 0; n /= prime) primes.push_back(prime);
  }
  return n == 1 ? std::optional(primes) : std::nullopt;
}

// The steps of a transform that fits in a group: as few as can be, since each goes through shared memory.
// Mirrors shaders/ops/fft/roots.slang.
struct Steps {
  Steps(int64_t size, int64_t slots) {
    int twos = std::countr_zero<uint64_t>(size);
    const Factors odd = *primes_of(size >> twos);
    for (int64_t left = ceil_div(twos, std::countr_zero<uint64_t>(slots)); left > 0; --left) {
      add(1 << ceil_div(twos, left));
      twos -= ceil_div(twos, left);
    }
    for (const int64_t prime : odd) add(prime);
  }

  void add(uint64_t factor) {
    bytes |= factor << 8 * count++;
    kinds |= factor <= kLargestButterfly ? 1 << factor : 1;
    cost += factor <= kLargestButterfly ? kStepCost : kLargePrimeCost * factor;
  }

  uint64_t bytes = 0;
  int64_t count = 0, kinds = 0;
  double cost = 2 * kStepCost;
};

c10::ScalarType complex_type(const Tensor& tensor) {
  return c10::toComplexType(c10::toRealValueType(tensor.scalar_type()));
}

// Real lines of even length, as complex ones. It is a view if the layout allows.
Tensor as_pairs(const Tensor& lines) {
  int64_t offsets = lines.storage_offset();
  for (int64_t d = 0; d + 1 < lines.dim(); ++d) offsets |= lines.stride(d);
  const bool paired = lines.stride(-1) == 1 && offsets % 2 == 0;
  return at::view_as_complex(
      (paired ? lines : lines.clone(at::MemoryFormat::Contiguous)).unflatten(-1, {-1, 2}));
}

// Of the last dimension. An input shorter than `length` is half of a Hermitian line. A shorter output gets
// the start of the result, and a real one, which must be dense along its lines, the real parts.
struct Transform {
  int64_t length;
  bool forward;
  double scale = 1;
  // If given, they multiply each line of the input, which is then padded with zeros, and of the output.
  Tensor input_weights = {}, output_weights = {};

  // The output may be the input.
  void write(const Tensor& output, const Tensor& input) const {
    if (output.numel() == 0) return;
    const std::optional<Factors> primes = primes_of(length);
    const int64_t fits = slots(input) * Launch::kGroupSize;
    if (length % 2 == 0 && input.is_complex() != output.is_complex() && !input_weights.defined() &&
        !output_weights.defined()) {
      if (!primes || length / 2 > fits) return by_pairs(output, input);
      return input.is_complex() ? pass(as_pairs(output), input, length / 2, 1, Pairs::InOutput)
                                : pass(output, as_pairs(input), length / 2, 1, Pairs::InInput);
    }
    if (!primes) return by_convolution(output, input);
    length <= fits ? pass(output, input, length, 1)
                   : in_passes(output, input, *primes, fits / kMinNeighbours);
  }

 private:
  // Where a real line is, as a complex one of half its length.
  enum class Pairs { Nowhere, InInput, InOutput };

  static int64_t slots(const Tensor& tensor) {
    return kBytesPerThread / c10::elementSize(complex_type(tensor));
  }

  static Tensor new_lines(const Tensor& like, int64_t length) {
    at::DimVector sizes(like.sizes());
    sizes.back() = length;
    return new_tensor(sizes, complex_type(like));
  }

  static Launch& with_types(Launch&& launch, const Tensor& like) {
    return launch.type("Work", complex_type(like)).type("Part", c10::toRealValueType(like.scalar_type()));
  }

  // Of about equal sizes.
  void in_passes(const Tensor& output, const Tensor& input, const Factors& primes, int64_t largest) const {
    const double enough = std::pow(length, 1 / std::ceil(std::log2(length) / std::log2(largest))) - 0.5;
    Tensor lines = input.contiguous();
    int64_t done = 1, size = 1;
    for (const int64_t prime : primes) {
      if (size >= enough || size * prime > largest) {
        const Tensor next = new_lines(input, length);
        Transform{length, forward, 1, done == 1 ? input_weights : Tensor()}.pass(next, lines, size, done);
        lines = next;
        done *= std::exchange(size, 1);
      }
      size *= prime;
    }
    write_contiguous(output, [&](const Tensor& dense) {
      Transform{length, forward, scale, {}, output_weights}.pass(dense, lines, size, done);
    });
  }

  // For real lines whose pairs take more than one pass.
  void by_pairs(const Tensor& output, const Tensor& input) const {
    const int64_t size = length / 2;
    const Tensor pairs = new_lines(input, size);
    const auto convert = [&](const Tensor& to, const Tensor& from) {
      with_types(Launch("ops/fft/pairs"), input)
          .flag("ToPairs", input.is_complex())
          .write("output", to)
          .read("input", from)
          .u32("size", size)
          .u32("count", to.numel())
          .divisor("outputLength", to.size(-1))
          .run_threads(to.numel());
    };
    if (input.is_complex()) {
      convert(pairs, input.contiguous());
      Transform{size, forward, scale}.write(as_pairs(output), pairs);
    } else {
      Transform{size, forward, scale / 2}.write(pairs, as_pairs(input));
      write_contiguous(output, [&](const Tensor& dense) { convert(dense, pairs); });
    }
  }

  // With a size of 1 it only mirrors.
  void pass(const Tensor& output, const Tensor& input, int64_t size, int64_t done,
            Pairs pairs = Pairs::Nowhere) const {
    const Steps steps(size, slots(input));
    const Tensor twiddles = new_tensor({3 * size}, complex_type(input));
    with_types(Launch("ops/fft/twiddles"), input)
        .write("table", twiddles)
        .u64("factors.bytes", steps.bytes)
        .u32("size", size)
        .run_threads(twiddles.numel());

    const size_t batch = input.dim() - 1;
    Layout lines(input.sizes().slice(0, batch),
                 {input.strides().slice(0, batch), output.strides().slice(0, batch)});
    lines.sort_by(0);
    const auto interleaves = [&](const Tensor& tensor, size_t operand) {
      return !lines.dims.empty() && lines.dims[0].strides[operand] < tensor.stride(-1);
    };
    const int64_t per_line = pairs == Pairs::Nowhere ? length / size : 1,
                  transforms = lines.numel() * per_line;
    const bool reads_across = per_line > 1 || interleaves(input, 0);
    const bool writes_across = done > 1 || size == 1 || interleaves(output, 1);
    const int64_t team =
        std::bit_ceil<uint64_t>(std::max(ceil_div(size, slots(input)), std::min(size / 4, kMinNeighbours)));
    const int64_t group_size =
        reads_across || writes_across ? Launch::kGroupSize : std::max(team, kMinGroupSize);
    if (lines.dims.size() < 2) lines.dims.resize(2);  // one variant for the usual ranks
    with_types(Launch("ops/fft/fft"), input)
        .type("In", input.scalar_type())
        .type("Out", output.scalar_type())
        .constant("Slots", slots(input))
        .constant("Steps", steps.kinds)
        .constant("Rank", lines.rank())
        .flag("Twiddled", done > 1)
        .flag("Mirrored", pairs == Pairs::Nowhere && input.size(-1) < length && !input_weights.defined())
        .flag("WeighsInput", input_weights.defined())
        .flag("WeighsOutput", output_weights.defined())
        .flag("FromPairs", pairs == Pairs::InInput)
        .flag("ToPairs", pairs == Pairs::InOutput)
        .write("output", output)
        .read("input", input)
        .read("twiddles", twiddles)
        .read("inputWeights", input_weights)
        .read("outputWeights", output_weights)
        .scalar("scale", scale, c10::toRealValueType(input.scalar_type()))
        .u64("factors.bytes", steps.bytes)
        .u32("size", size)
        .u32("transforms", transforms)
        .u32("teamShift", std::countr_zero<uint64_t>(team))
        .u32("inverse", !forward)
        .u32("inputLength", input.size(-1))
        .u32("outputLength", output.size(-1))
        .u32("inputStride", input.stride(-1))
        .u32("outputStride", output.stride(-1))
        .u32("readsAcross", reads_across)
        .u32("writesAcross", writes_across)
        .divisor("perLine", per_line)
        .divisor("done", done)
        .indexer("lines", lines)
        .operations(steps.cost * size * transforms)
        .run(ceil_div(transforms * team, group_size), group_size);
  }

  // Bluestein's: as 2 j k = j^2 + k^2 - (k - j)^2, the transform is a convolution with a chirp, between two
  // others.
  void by_convolution(const Tensor& output, const Tensor& input) const {
    const int64_t padded = std::bit_ceil<uint64_t>(2 * length - 1);
    const Tensor chirps = new_tensor({2, padded}, complex_type(input));
    with_types(Launch("ops/fft/chirp"), input)
        .write("chirps", chirps)
        .u32("length", length)
        .u32("padded", padded)
        .run_threads(padded);
    const Tensor chirp = chirps[forward ? 0 : 1], filter = chirps[forward ? 1 : 0];
    Transform{padded, true}.write(filter, filter);

    const Tensor whole = input.size(-1) < length ? new_lines(input, length) : input,
                 product = new_lines(input, padded);
    if (!whole.is_same(input)) Transform{length, forward}.pass(whole, input, 1, 1);
    Transform{padded, true, 1, chirp, filter}.write(product, whole);
    Transform{padded, false, scale / padded, {}, chirp}.write(output, product);
  }
};

// `normalization` is 0 for none, 1 for the square root of the length and 2 for the length.
Transform normalized(int64_t length, bool forward, int64_t normalization) {
  TORCH_CHECK(length > 0, "Invalid number of data points (", length, ") specified");
  return {length, forward, std::pow(length, -0.5 * normalization)};
}

void write_along(const Tensor& output, const Tensor& input, int64_t dim, const Transform& transform) {
  transform.write(output.transpose(dim, -1), input.transpose(dim, -1));
}

// All but the first are done in place.
void write_along_each(const Tensor& output, Tensor input, at::IntArrayRef dims, int64_t normalization,
                      bool forward) {
  for (const int64_t dim : dims)
    write_along(output, std::exchange(input, output), dim,
                normalized(output.size(dim), forward, normalization));
}

// In the layout that the CPU gives and a compiled graph expects: the transformed dimensions innermost, with
// `last` inside the rest, and otherwise the order of the input's strides.
Tensor new_result(const Tensor& input, c10::ScalarType dtype, at::IntArrayRef dims, int64_t last = -1,
                  int64_t last_size = 0) {
  at::DimVector order(input.dim());
  std::iota(order.begin(), order.end(), 0);
  const at::DimVector places = order;
  std::ranges::stable_sort(order, {}, [&](int64_t d) {
    return std::pair(std::ranges::count(dims, d) + (d == last), -input.stride(d));
  });
  at::DimVector sizes;
  for (const int64_t d : order) sizes.push_back(d == last ? last_size : input.size(d));
  return new_tensor(sizes, dtype).movedim(places, order);
}

}  // namespace

Tensor fft_c2c(const Tensor& self, at::IntArrayRef dims, int64_t normalization, bool forward) {
  if (dims.empty()) return self.clone();
  const Tensor result = new_result(self, self.scalar_type(), dims);
  write_along_each(result, self, dims, normalization, forward);
  return result;
}

Tensor fft_r2c(const Tensor& self, at::IntArrayRef dims, int64_t normalization, bool onesided) {
  TORCH_CHECK(self.is_floating_point() && !dims.empty(), "_fft_r2c: expected a real tensor and a dimension");
  const int64_t last = dims.back(), length = self.size(last);
  const Tensor result = new_result(self, complex_type(self), dims, last, onesided ? length / 2 + 1 : length);
  write_along(result, self, last, normalized(length, true, normalization));
  write_along_each(result, result, dims.slice(0, dims.size() - 1), normalization, true);
  return result;
}

Tensor fft_c2r(const Tensor& self, at::IntArrayRef dims, int64_t normalization, int64_t last_dim_size) {
  TORCH_CHECK(self.is_complex() && !dims.empty(), "_fft_c2r: expected a complex tensor and a dimension");
  const Transform last = normalized(last_dim_size, false, normalization);
  Tensor half = self.narrow(dims.back(), 0, last_dim_size / 2 + 1);
  if (dims.size() > 1) half = ops::fft_c2c(half, dims.slice(0, dims.size() - 1), normalization, false);
  const Tensor result =
      new_result(half, c10::toRealValueType(self.scalar_type()), dims.back(), dims.back(), last_dim_size);
  write_along(result, half, dims.back(), last);
  return result;
}

}  // namespace metalops::ops
