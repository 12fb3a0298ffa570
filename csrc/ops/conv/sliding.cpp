// Convolutions of images with few filters in a group, such as depthwise ones. Mirrors
// shaders/ops/conv/window.slang, sliding.slang and weight_sliding.slang.
#include <bit>
#include <numeric>

#include "kernels/copy.h"
#include "kernels/reduce.h"
#include "ops/conv/conv.h"
#include "runtime/chunking.h"

namespace metalops::ops {
namespace {

// On an H100, groups of 64 to 256 threads were within a twelfth of each other.
constexpr int64_t kGroupSize = 128;
// A thread has up to this many filters, which are one pack of float32.
constexpr int64_t kMaxFilters = 4;
// Longer rows of taps go in blocks, which bounds a kernel's code and its registers.
constexpr int64_t kMaxTaps = 8;
// With a longer stride, neighbouring outputs seldom share inputs, and so a tile has one.
constexpr int64_t kMaxStride = 4;
// Loading and converting the window takes about as long as multiplying.
constexpr double kOperationsPerProduct = 4;
// The weight gradient wants this many threads for each compute unit. Each should have enough tiles that
// adding up the team's sums is a small part of its work, and not so many that its loop is long.
constexpr int64_t kThreadsPerUnit = 1024, kMinTilesPerThread = 4, kMaxTilesPerThread = 256;
// In channels-last memory, this many neighbouring lanes read one pixel.
constexpr int64_t kLanesPerPixel = 8;

// What a thread aims to take: its filters, its outputs, and the rows of taps in a block.
struct Tile {
  int64_t filters, x, y, taps_y;
};

// One spatial dimension. A transposed convolution is a plain one with reversed taps, over an input that is
// spread `stride` apart.
struct Axis {
  Axis(int64_t dim, const at::Tensor& output, const at::Tensor& input, const at::Tensor& weight,
       const Convolution& conv, int64_t wanted_outputs, int64_t max_taps)
      : taps(weight.size(dim)),
        dilation(taps > 1 ? conv.dilation[dim - 2] : 1),
        stride(conv.transposed ? 1 : conv.stride[dim - 2]),
        spread(conv.transposed ? conv.stride[dim - 2] : 1),
        input_size(input.size(dim)),
        input_stride(input.stride(dim)),
        output_size(output.size(dim)),
        output_stride(output.stride(dim)) {
    const int64_t padding = conv.padding[dim - 2];
    const int64_t before = conv.transposed ? (taps - 1) * dilation - padding : padding;
    origin = (before % spread + spread) % spread;
    offset = (origin - before) / spread;
    outputs = round_up(stride > kMaxStride || output_size <= dilation ? 1 : wanted_outputs, spread);
    block = taps <= max_taps ? taps : round_up(ceil_div(taps, ceil_div(taps, max_taps)), spread);
  }

  int64_t blocks() const { return ceil_div(taps, block); }
  int64_t tiles() const {
    const int64_t span = outputs * dilation;
    return output_size / span * dilation + std::min(output_size % span, dilation);
  }

  void define(Launch& launch, const std::array<const char*, 5>& names) const {
    const int64_t values[] = {outputs, block, spread, outputs > 1 ? stride : 1, origin};
    for (size_t i = 0; i < names.size(); ++i) launch.constant(names[i], values[i]);
  }

  void pass_to(Launch& launch) const {
    launch.divisor("tiles", tiles()).divisor("dilation", dilation).u32("taps", taps).u32("stride", stride);
    launch.i32("offset", offset).u32("inputSize", input_size).u32("inputStride", input_stride);
    launch.u32("outputSize", output_size).u32("outputStride", output_stride);
  }

  int64_t taps, dilation, stride, spread, input_size, input_stride, output_size, output_stride;
  int64_t origin, offset, outputs, block;
};

struct Geometry {
  int64_t filter_blocks() const { return output.size(1) / filters; }
  int64_t tiles() const { return output.size(0) * x.tiles() * y.tiles(); }
  int64_t channels_per_group() const { return input.size(1) / groups; }

  void pass_to(Launch& launch) const {
    const int64_t per_group = output.size(1) / groups;
    launch.type("In", input.scalar_type()).flag("ChannelsLast", channels_last).constant("Filters", filters);
    launch.flag("ChannelEach", filters > per_group);
    x.define(launch, {"OutputsX", "TapsX", "InputStrideX", "OutputStrideX", "OriginX"});
    y.define(launch, {"OutputsY", "TapsY", "InputStrideY", "OutputStrideY", "OriginY"});
    launch.operations(kOperationsPerProduct * output.numel() * channels_per_group() * x.taps * y.taps);
    launch.divisor("filterBlocks", filter_blocks()).divisor("filtersPerGroup", per_group);
    launch.u32("channelsPerGroup", channels_per_group());
    launch.u32("inputBatchStride", input.stride(0)).u32("inputChannelStride", input.stride(1));
    launch.u32("outputBatchStride", output.stride(0)).u32("outputChannelStride", output.stride(1));
    launch.nested("x", x).nested("y", y);
  }

  const at::Tensor &output, &input;
  int64_t groups, filters;
  bool channels_last;
  Axis x, y;
};

// The larger tiles were the fastest of some ten on an H100. The smaller are those that Intel's registers
// hold.
Tile choose_tile(int64_t filters, bool channel_each, const at::Tensor& output, const at::Tensor& weight,
                 bool weight_gradient) {
  const bool few_taps = weight.size(2) * weight.size(3) <= 9, small = properties().has_few_registers();
  const int64_t taps_y = few_taps ? kMaxTaps : 1;
  if (filters == 1 && output.size(2) == 1) return {1, 8, 1, taps_y};
  if (filters == 1) return small && weight_gradient && !few_taps ? Tile{1, 4, 1, 2} : Tile{1, 4, 4, kMaxTaps};
  if (small) return {2, weight_gradient ? 2 : 4, 2, taps_y};
  if (!weight_gradient) return {filters, 4, 2, taps_y};
  if (!channel_each) return {filters, 4, 1, taps_y};
  return few_taps ? Tile{2, 4, 4, taps_y} : Tile{filters, 7, 1, taps_y};
}

Geometry plan(const at::Tensor& output, const at::Tensor& input, const at::Tensor& weight,
              const Convolution& conv, bool channels_last, bool weight_gradient) {
  const bool channel_each = channels_last && output.size(1) == conv.groups && input.size(1) == conv.groups;
  const int64_t filters = std::gcd(channel_each ? conv.groups : output.size(1) / conv.groups, kMaxFilters);
  const Tile tile = choose_tile(filters, channel_each, output, weight, weight_gradient);
  return {output,
          input,
          conv.groups,
          tile.filters,
          channels_last,
          Axis(3, output, input, weight, conv, tile.x, kMaxTaps),
          Axis(2, output, input, weight, conv, tile.y, tile.taps_y)};
}

// Dense, and in channels-last memory also aligned.
at::Tensor laid_out(const at::Tensor& tensor, bool channels_last) {
  if (!channels_last) return tensor.contiguous();
  constexpr auto kFormat = at::MemoryFormat::ChannelsLast;
  return Region(tensor).address % Chunking::kPackBytes ? tensor.clone(kFormat) : tensor.contiguous(kFormat);
}

// [group, filter, channel, y, x]
at::Tensor grouped_weight(const at::Tensor& weight, const Convolution& conv, bool adjacent_filters) {
  at::Tensor grouped = weight.unflatten(0, {conv.groups, weight.size(0) / conv.groups});
  if (conv.transposed) grouped = grouped.transpose(1, 2);
  if (!adjacent_filters) return grouped;
  const auto sizes = grouped.sizes();
  const at::Tensor copy =
      new_tensor({sizes[2], sizes[3], sizes[4], sizes[0], sizes[1]}, c10::kFloat).permute({3, 4, 0, 1, 2});
  copy_on_device(copy, grouped);
  return copy;
}

}  // namespace

bool can_slide(const at::Tensor& input, const Convolution& conv) {
  if (conv.dims() != 2 || input.numel() == 0 || value_type(input.scalar_type()) != c10::kFloat) return false;
  for (int64_t d = 0; conv.transposed && d < conv.dims(); ++d) {
    if (conv.stride[d] > (conv.dilation[d] == 1 ? kMaxStride : 1)) return false;
  }
  return true;
}

void convolve_by_sliding(const at::Tensor& out, const at::Tensor& given, const at::Tensor& weight,
                         const at::Tensor& bias, const Convolution& conv) {
  const bool channels_last = is_channels_last(out);
  const at::Tensor input = laid_out(given, channels_last);
  const Geometry geometry = plan(out, input, weight, conv, channels_last, false);
  const at::Tensor taps = grouped_weight(weight, conv, geometry.filters > 1);
  const int64_t count = geometry.tiles() * geometry.filter_blocks(), direction = conv.transposed ? -1 : 1;
  const int64_t last_tap = (taps.size(3) - 1) * taps.stride(3) + (taps.size(4) - 1) * taps.stride(4);
  Launch launch("ops/conv/sliding");
  launch.type("Weight", taps.scalar_type())
      .flag("Ragged", geometry.x.taps % geometry.x.block || geometry.y.taps % geometry.y.block)
      .write("output", out)
      .read("input", input)
      .read("weight", taps)
      .read("bias", bias)
      .u32("count", count)
      .u32("firstTap", conv.transposed ? last_tap : 0);
  for (int64_t d = 0; d < taps.dim(); ++d)
    launch.i32("weightStrides", taps.stride(d) * (d < 3 ? 1 : direction));
  launch.nested("geometry", geometry).run(ceil_div(count, kGroupSize), kGroupSize);
}

void weight_gradient_by_sliding(const at::Tensor& out, const at::Tensor& given_input,
                                const at::Tensor& given_gradient, const Convolution& conv) {
  const bool channels_last = given_input.suggest_memory_format() == at::MemoryFormat::ChannelsLast;
  const at::Tensor input = laid_out(given_input, channels_last);
  const at::Tensor gradient = laid_out(given_gradient, channels_last);
  const Geometry geometry = plan(gradient, input, out, conv, channels_last, true);
  const int64_t across = channels_last ? kLanesPerPixel : 1, tiles = geometry.tiles();
  const int64_t bands = ceil_div(geometry.filter_blocks(), across);
  const int64_t sums = bands * across * out.size(1) * geometry.x.blocks() * geometry.y.blocks();
  const int64_t tiles_per_thread = std::clamp(tiles * sums / (kThreadsPerUnit * properties().compute_units),
                                              kMinTilesPerThread, kMaxTilesPerThread);
  const int64_t sharers = ceil_div(tiles, tiles_per_thread);
  const int64_t team = std::min<int64_t>(std::bit_ceil<uint64_t>(sharers), kGroupSize / across);
  const int64_t tiles_per_split = round_up(ceil_div(tiles, ceil_div(sharers, team)), team);
  at::DimVector sizes{ceil_div(tiles, tiles_per_split)};
  sizes.append(out.sizes().begin(), out.sizes().end());
  const at::Tensor partials = new_tensor(sizes, c10::kFloat);
  Launch("ops/conv/weight_sliding")
      .write("partials", partials)
      .read("input", input)
      .read("gradient", gradient)
      .u32("tiles", tiles)
      .u32("tilesPerSplit", tiles_per_split)
      .divisor("across", across)
      .divisor("team", team)
      .divisor("channels", out.size(1))
      .divisor("blocksX", geometry.x.blocks())
      .divisor("blocksY", geometry.y.blocks())
      .divisor("bands", bands)
      .nested("geometry", geometry)
      .run(ceil_div(sizes[0] * sums * team, kGroupSize), kGroupSize);
  reduce(kSum, out, partials, DimMask(1), c10::kFloat);
}

}  // namespace metalops::ops
