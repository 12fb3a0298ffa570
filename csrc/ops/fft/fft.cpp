// Fourier transforms, one dimension at a time. Mirrors shaders/ops/fft/fft.slang.
#include "generated/fft/fft.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/polar.h>

#include <bit>
#include <numbers>
#include <numeric>

#include "kernels/copy.h"
#include "runtime/launch.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// A group's numbers, which with as many roots fill 32 KiB.
constexpr int64_t kSharedBytes = 16 << 10;
// A line that doesn't fit takes several passes, each with neighbouring butterflies enough to read 64 bytes
// together.
constexpr int64_t kMinButterflies = 8;
// A prime factor p costs p products for each number. Above this, Bluestein's three transforms cost less.
constexpr int64_t kLargestPrime = 127;

using Factors = c10::SmallVector<int64_t, 12>;

// Fours and primes. Null if a prime is too large.
std::optional<Factors> factorise(int64_t n) {
  Factors factors;
  for (; n % 4 == 0; n /= 4) factors.push_back(4);
  for (int64_t prime = 2; prime <= kLargestPrime; ++prime) {
    for (; n % prime == 0; n /= prime) factors.push_back(prime);
  }
  return n == 1 ? std::optional(factors) : std::nullopt;
}

// Of the last dimension. An input shorter than `length` is half of a Hermitian line.
struct Transform {
  int64_t length;
  bool forward;
  double scale = 1;
  int64_t kept = length;
  bool real_output = false;

  Tensor operator()(const Tensor& input) const {
    const std::optional<Factors> factors = factorise(length);
    if (!factors) return by_convolution(input);
    const int64_t fits = capacity(input), largest = length <= fits ? fits : fits / kMinButterflies;
    Tensor lines = input;
    int64_t done = 1;
    for (auto next = factors->begin(); next != factors->end() || lines.is_same(input);) {
      Factors taken;
      int64_t radix = 1;
      for (; next != factors->end() && radix * *next <= largest; radix *= *next++) taken.push_back(*next);
      lines = pass(lines, taken, done, next == factors->end());
      done *= radix;
    }
    return lines;
  }

 private:
  static c10::ScalarType complex_type(const Tensor& tensor) {
    return c10::toComplexType(c10::toRealValueType(tensor.scalar_type()));
  }

  static int64_t capacity(const Tensor& tensor) {
    return kSharedBytes / c10::elementSize(complex_type(tensor));
  }

  // With no factors it only converts, mirrors, scales and cuts.
  Tensor pass(const Tensor& lines, const Factors& factors, int64_t done, bool last) const {
    const c10::ScalarType work = complex_type(lines), part = c10::toRealValueType(work);
    at::DimVector sizes(lines.sizes());
    sizes.back() = last ? kept : length;
    const Tensor input = lines.contiguous(), output = new_tensor(sizes, last && real_output ? part : work);
    const int64_t radix = c10::multiply_integers(factors), per_group = capacity(input) / radix;
    const int64_t butterflies = input.numel() / input.size(-1) * (length / radix);
    std::array<uint32_t, 3> bytes{};
    for (size_t i = 0; i < factors.size(); ++i) bytes[i / 4] |= factors[i] << i % 4 * 8;
    Launch launch("ops/fft/fft");
    launch.type("Work", work)
        .type("Part", part)
        .type("In", input.scalar_type())
        .type("Out", output.scalar_type());
    launch.constant("Capacity", capacity(input))
        .write("output", output)
        .read("input", input)
        .scalar("scale", last ? scale : 1, part);
    launch.u32("inputLength", input.size(-1))
        .u32("outputLength", sizes.back())
        .u32("length", length)
        .u32("butterflies", butterflies);
    launch.divisor("perLine", length / radix)
        .divisor("perGroup", per_group)
        .divisor("radix", radix)
        .divisor("done", done)
        .i32("direction", forward ? -1 : 1);
    for (const uint32_t word : bytes) launch.u32("factors", word);
    launch.run(ceil_div(butterflies, per_group));
    return output;
  }

  // Bluestein's: as 2 j k = j^2 + k^2 - (k - j)^2, the transform is a convolution with a chirp, between two
  // others.
  Tensor by_convolution(const Tensor& input) const {
    const Tensor whole = pass(input, {}, 1, false);
    const Tensor k = at::arange(1 - length, length, input.options().dtype(c10::kLong));
    const Tensor angles =
        ((k * k + length) % (2 * length) - length).to(c10::toRealValueType(whole.scalar_type())) *
        ((forward ? -std::numbers::pi : std::numbers::pi) / length);
    const Tensor one = angles.new_ones({}), chirp = at::polar(one, angles.slice(0, length - 1));
    const int64_t padded = std::bit_ceil<uint64_t>(2 * length - 1);
    const auto spectrum = [&](const Tensor& x) {
      return Transform{padded, true}(at::constant_pad_nd(x, {0, padded - x.size(-1)}));
    };
    const Tensor product = spectrum(whole * chirp).mul_(spectrum(at::polar(one, -angles)));
    return pass(Transform{padded, false, 1.0 / padded}(product).narrow(-1, length - 1, length) * chirp, {}, 1,
                true);
  }
};

// `normalization` is 0 for none, 1 for the square root of the length and 2 for the length.
Transform normalized(int64_t length, bool forward, int64_t normalization) {
  TORCH_CHECK(length > 0, "Invalid number of data points (", length, ") specified");
  return {length, forward, std::pow(length, -0.5 * normalization)};
}

Tensor along(const Tensor& tensor, int64_t dim, const Transform& transform) {
  return transform(tensor.transpose(dim, -1)).transpose(dim, -1);
}

Tensor along_each(Tensor tensor, at::IntArrayRef dims, int64_t normalization, bool forward) {
  for (const int64_t dim : dims)
    tensor = along(tensor, dim, normalized(tensor.size(dim), forward, normalization));
  return tensor;
}

// The layout that the CPU gives and a compiled graph expects: the transformed dimensions innermost, with
// `last` inside the rest, and otherwise the order of the input's strides.
Tensor laid_out(const Tensor& result, const Tensor& input, at::IntArrayRef dims, int64_t last = -1) {
  at::DimVector order(input.dim());
  std::iota(order.begin(), order.end(), 0);
  const at::DimVector places = order;
  std::ranges::stable_sort(order, {}, [&](int64_t d) {
    return std::pair(std::ranges::count(dims, d) + (d == last), -input.stride(d));
  });
  return result.permute(order).contiguous().movedim(places, order);
}

}  // namespace

Tensor fft_c2c(const Tensor& self, at::IntArrayRef dims, int64_t normalization, bool forward) {
  return dims.empty() ? self.clone() : laid_out(along_each(self, dims, normalization, forward), self, dims);
}

Tensor fft_r2c(const Tensor& self, at::IntArrayRef dims, int64_t normalization, bool onesided) {
  TORCH_CHECK(self.is_floating_point() && !dims.empty(), "_fft_r2c: expected a real tensor and a dimension");
  Transform first = normalized(self.size(dims.back()), true, normalization);
  if (onesided) first.kept = first.length / 2 + 1;
  const Tensor half = along(self, dims.back(), first);
  return laid_out(along_each(half, dims.slice(0, dims.size() - 1), normalization, true), self, dims,
                  dims.back());
}

Tensor fft_c2r(const Tensor& self, at::IntArrayRef dims, int64_t normalization, int64_t last_dim_size) {
  TORCH_CHECK(self.is_complex() && !dims.empty(), "_fft_c2r: expected a complex tensor and a dimension");
  Transform last = normalized(last_dim_size, false, normalization);
  last.real_output = true;
  Tensor half = self.narrow(dims.back(), 0, last_dim_size / 2 + 1);
  if (dims.size() > 1) half = ops::fft_c2c(half, dims.slice(0, dims.size() - 1), normalization, false);
  return laid_out(along(half, dims.back(), last), half, dims.back());
}

}  // namespace metalops::ops
