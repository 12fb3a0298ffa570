// Interpolation, and the shuffles between channels and space.
#include "generated/resample/interpolate.h"

#include <ATen/ops/empty.h>

#include "kernels/copy.h"
#include "kernels/planes.h"
#include "runtime/chunking.h"

namespace metalops::ops {
namespace {

using at::Tensor;
using List = c10::IntArrayRef;
using Scale = std::optional<double>;

struct Filter {
  int64_t taps;
  bool antialias = false;
  bool centered = true;  // samples lie in the middle of their pixels
};
constexpr Filter kNearest{1, false, false}, kNearestExact{1}, kLinear{2}, kCubic{4};
constexpr Filter kSmoothLinear{2, true}, kSmoothCubic{4, true};

// Finding the weights takes most of the time along one axis, so a thread uses them for several images or
// channels.
constexpr int64_t kLinesPerThread = 4;

struct Resampling {
  int64_t rank() const { return std::ssize(scales); }

  // Inputs per output, rounded as the CPU rounds it.
  template <class Real>
  Real scale(int64_t axis, int64_t size, int64_t resampled) const {
    const Scale given = scales[rank() - 1 - axis];
    if (size == resampled && (filter.taps == 2 || !filter.centered)) return 1;
    if (resampled == 2 * size && !filter.centered) return 0.5;
    if (align_corners) return resampled > 1 ? Real(size - 1) / (resampled - 1) : 0;
    return given && *given > 0 ? Real(1 / *given) : Real(size) / resampled;
  }

  Launch& begin(Launch& launch, const Tensor& output, const Tensor& input) const {
    launch.type("Out", output.scalar_type()).type("In", input.scalar_type()).type("Real", real(input));
    return launch.constant("Taps", filter.taps)
        .flag("Antialias", filter.antialias)
        .write("output", output)
        .read("input", input);
  }

  void pass_axis(Launch& launch, const char* name, int64_t axis, const Tensor& original,
                 const Tensor& resampled) const {
    const int64_t from = extent(original, rank(), axis), to = extent(resampled, rank(), axis);
    const bool precise = real(original) == c10::kDouble && filter.taps > 1;
    const float shift = filter.centered && !align_corners ? 0.5 : 0;
    launch.nested(name, [&](Launch&) {
      launch.scalar("scale", precise ? scale<double>(axis, from, to) : scale<float>(axis, from, to),
                    real(original));
      launch.f32("before", shift).f32("after", shift).i32("size", from).i32("resampledSize", to);
    });
  }

  static c10::ScalarType real(const Tensor& tensor) {
    return tensor.scalar_type() == c10::kDouble ? c10::kDouble : c10::kFloat;
  }

  // The threads that share each of `fewer` sums over `many` elements.
  int64_t team_size(int64_t many, int64_t fewer) const {
    return many * filter.taps >= fewer * Launch::kMinSharedLoop ? Launch::kGroupSize : 1;
  }

  // For each output, what makes an antialiasing filter's weights sum to 1.
  Tensor normalizers(int64_t axis, const Tensor& original, const Tensor& resampled) const {
    const Tensor factors = new_tensor({resampled.size(-1 - axis)}, real(original));
    const int64_t team = team_size(original.size(-1 - axis), factors.numel());
    Launch launch("ops/resample/normalizers");
    launch.type("Real", real(original)).constant("Taps", filter.taps).flag("Antialias", true);
    pass_axis(launch.constant("Team", team).write("output", factors), "axis", axis, original, resampled);
    launch.run_threads(factors.numel() * team);
    return factors;
  }

  // A launch for each axis that changes. As on the CPU, bytes are rounded after each.
  void by_axes(Tensor input, const Tensor& output, bool backward) const {
    c10::SmallVector<int64_t, kSpaceAxes> axes;
    for (int64_t axis = 0; axis < rank(); ++axis) {
      const int64_t size = input.size(-1 - axis);
      const bool rescaled = input.is_floating_point() && (backward || !filter.antialias) &&
                            scale<double>(axis, size, size) != 1;
      if (size != output.size(-1 - axis) || rescaled) axes.push_back(axis);
    }
    if (axes.empty()) return copy_on_device(output, input);
    for (const int64_t axis : axes) {
      at::DimVector space(input.sizes().slice(2));
      space[rank() - 1 - axis] = output.size(-1 - axis);
      const c10::ScalarType between = input.is_floating_point() ? real(input) : input.scalar_type();
      const Tensor next = axis == axes.back() ? output : new_planes(input, space, between);
      const Tensor &original = backward ? next : input, &resampled = backward ? input : next;
      const Tensor factors = filter.antialias ? normalizers(axis, original, resampled) : Tensor();
      const int64_t team = team_size(input.size(-1 - axis), next.size(-1 - axis));
      const int64_t outer = next.size(0) == 1 && next.is_contiguous() ? 1 : 0;
      const int64_t lines = team == 1 && next.size(outer) % kLinesPerThread == 0 ? kLinesPerThread : 1;
      Launch launch("ops/resample/interpolate_axis");
      pass_axis(begin(launch, next, input).read("normalizers", factors), "axis", axis, original, resampled);
      launch.nested("planes", Planes{next, input, rank()})
          .flag("Backward", backward)
          .constant("Team", team)
          .constant("Lines", lines)
          .u32("along", axis)
          .u32("lineStride", next.size(outer) / lines * input.stride(outer))
          .run_threads(next.numel() / lines * team);
      input = next;
    }
  }

  void copy_nearest(const Tensor& input, const Tensor& output) const {
    const bool channels_last = !output.is_contiguous();
    const auto start = [](const Tensor& tensor) { return Region(tensor).address / tensor.element_size(); };
    int64_t boundaries = Chunking::kPackBytes / output.element_size() | start(output);
    boundaries |= channels_last ? output.size(1) | start(input) | (input.stride(1) != 1) : output.size(-1);
    for (int64_t d = 0; channels_last && d < input.dim(); ++d) boundaries |= d == 1 ? 0 : input.stride(d);
    const int64_t width = boundaries & -boundaries;
    Launch launch("ops/resample/nearest");
    launch.type("Element", bits_type(input.element_size())).type("Real", real(input));
    launch.constant("Taps", 1).flag("Antialias", false).constant("Rank", rank()).constant("Width", width);
    launch.flag("ChannelsLast", channels_last).write("output", output).read("input", input);
    for (int64_t axis = 0; axis < rank(); ++axis) pass_axis(launch, "axes", axis, input, output);
    launch.nested("planes", Planes{output, input, rank()}).run_threads(output.numel() / width);
  }

  void forward(const Tensor& input, const Tensor& out) const {
    const DenseOutput output(out, rank());
    if (filter.taps == 1) {
      copy_nearest(input, output.tensor);
    } else if (filter.antialias || !input.is_floating_point()) {
      by_axes(input, output.tensor, false);
    } else {
      Launch launch("ops/resample/interpolate");
      begin(launch, output.tensor, input).constant("Rank", rank());
      for (int64_t axis = 0; axis < rank(); ++axis) pass_axis(launch, "axes", axis, input, out);
      launch.nested("planes", Planes{output.tensor, input, rank()}).run_threads(out.numel());
    }
    output.finish();
  }

  void backward(const Tensor& grad_output, const Tensor& grad_input) const {
    const DenseOutput output(grad_input, rank());
    by_axes(grad_output, output.tensor, true);
    output.finish();
  }

  Filter filter;
  c10::SmallVector<Scale, kSpaceAxes> scales;  // outermost first
  bool align_corners = false;
};

// Views of (..., channel * r * r, y, x) and (..., channel, y * r, x * r) that both count (..., channel, y, r,
// x, r).
std::pair<Tensor, Tensor> matching_views(const Tensor& deep, const Tensor& wide, int64_t r) {
  const Tensor blocks = deep.unflatten(-3, {wide.size(-3), r, r}).movedim({-4, -3}, {-3, -1});
  return {blocks, wide.unflatten(-1, {deep.size(-1), r}).unflatten(-3, {deep.size(-2), r})};
}

Tensor new_image(const Tensor& like, int64_t channels, int64_t height, int64_t width) {
  at::DimVector sizes(like.sizes().slice(0, like.dim() - 3));
  sizes.append({channels, height, width});
  return at::empty(sizes, like.options(), like.suggest_memory_format());
}

void check_shuffle(const char* op, const Tensor& self, int64_t factor) {
  TORCH_CHECK(self.dim() >= 3, op, " expects input to have at least 3 dimensions, but got input with ",
              self.dim(), " dimension(s)");
  TORCH_CHECK(factor > 0 && factor <= kMaxIndex, op, " expects a positive factor, but got ", factor);
}

}  // namespace

// Each op and its backward pass, from its filter, and the parameters that follow its sizes.
#define METALOPS_UNWRAP(...) __VA_ARGS__
#define METALOPS_RESAMPLING(name, parameters, ...)                                                      \
  void name(const Tensor& self, List, METALOPS_UNWRAP parameters, const Tensor& out) {                  \
    Resampling{__VA_ARGS__}.forward(self, out);                                                         \
  }                                                                                                     \
  void name##_backward(const Tensor& grad, List, List, METALOPS_UNWRAP parameters, const Tensor& out) { \
    Resampling{__VA_ARGS__}.backward(grad, out);                                                        \
  }
METALOPS_RESAMPLING(nearest1d, (Scale x), kNearest, {x})
METALOPS_RESAMPLING(nearest2d, (Scale y, Scale x), kNearest, {y, x})
METALOPS_RESAMPLING(nearest3d, (Scale z, Scale y, Scale x), kNearest, {z, y, x})
METALOPS_RESAMPLING(nearest_exact1d, (Scale x), kNearestExact, {x})
METALOPS_RESAMPLING(nearest_exact2d, (Scale y, Scale x), kNearestExact, {y, x})
METALOPS_RESAMPLING(nearest_exact3d, (Scale z, Scale y, Scale x), kNearestExact, {z, y, x})
METALOPS_RESAMPLING(linear1d, (bool align, Scale x), kLinear, {x}, align)
METALOPS_RESAMPLING(bilinear2d, (bool align, Scale y, Scale x), kLinear, {y, x}, align)
METALOPS_RESAMPLING(trilinear3d, (bool align, Scale z, Scale y, Scale x), kLinear, {z, y, x}, align)
METALOPS_RESAMPLING(bicubic2d, (bool align, Scale y, Scale x), kCubic, {y, x}, align)
METALOPS_RESAMPLING(bilinear2d_aa, (bool align, Scale y, Scale x), kSmoothLinear, {y, x}, align)
METALOPS_RESAMPLING(bicubic2d_aa, (bool align, Scale y, Scale x), kSmoothCubic, {y, x}, align)

Tensor pixel_shuffle(const Tensor& self, int64_t r) {
  check_shuffle("pixel_shuffle", self, r);
  TORCH_CHECK(
      self.size(-3) % (r * r) == 0, "pixel_shuffle expects its input's 'channel' dimension to be divisible ",
      "by the square of upscale_factor, but input.size(-3)=", self.size(-3), " is not divisible by ", r * r);
  const Tensor output = new_image(self, self.size(-3) / (r * r), self.size(-2) * r, self.size(-1) * r);
  const auto [deep, wide] = matching_views(self, output, r);
  wide.copy_(deep);
  return output;
}

Tensor pixel_unshuffle(const Tensor& self, int64_t r) {
  check_shuffle("pixel_unshuffle", self, r);
  TORCH_CHECK(self.size(-2) % r == 0 && self.size(-1) % r == 0,
              "pixel_unshuffle expects height and width to be ", "divisible by downscale_factor, but ",
              self.sizes(), " is not divisible by ", r);
  const Tensor output = new_image(self, self.size(-3) * r * r, self.size(-2) / r, self.size(-1) / r);
  const auto [deep, wide] = matching_views(output, self, r);
  deep.copy_(wide);
  return output;
}

Tensor channel_shuffle(const Tensor& self, int64_t groups) {
  TORCH_CHECK(self.dim() > 2, "channel_shuffle expects input with > 2 dims, but got input with sizes ",
              self.sizes());
  TORCH_CHECK(groups > 0 && self.size(1) % groups == 0,
              "Number of channels must be divisible by groups. Got ", self.size(1), " channels and ", groups,
              " groups.");
  const int64_t each = self.size(1) / groups;
  const Tensor output = new_planes(self, self.sizes().slice(2), self.scalar_type());
  output.unflatten(1, {each, groups}).copy_(self.unflatten(1, {groups, each}).transpose(1, 2));
  return output;
}

}  // namespace metalops::ops
