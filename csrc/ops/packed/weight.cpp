#include "ops/packed/weight.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/searchsorted.h>

#include <bit>

#include "kernels/copy.h"
#include "kernels/gemm.h"
#include "runtime/fast_tier.h"

namespace metalops::ops {
namespace {

using at::Tensor;

constexpr Fault kNoSuchRow{Fault::Type::Index, "index out of range in a packed table"};
constexpr Fault kNoSuchExpert{Fault::Type::Index, "an expert's id is out of range"};

// A lane keeps up to so many sums.
constexpr int64_t kMaxSums = 16;
// The weight's rows that share a load of x. For one row of x, on an H200, 8 took 13.2 µs where 2 took 15.2.
constexpr int64_t kLinesForOneRow = 8, kMaxLines = 4;
// A smaller weight has fewer, until each compute unit has work for this many threads. A Llama of 1B then took
// 1,075 µs a token on an H100, where it took 1,293 with 8 throughout.
constexpr int64_t kThreadsForMoreLines = 1024;
constexpr int64_t kVectorGroupSize = 128;
// Teams grow until each compute unit has this many threads. From 256 to 4,096, an H200 took much the same
// time.
constexpr int64_t kThreadsPerUnit = 512;
// From this many rows for each expert, they are sorted and multiplied as tiles.
constexpr int64_t kMinRowsToSort = 4;
// Enough that a long product takes tiles of 256 rows: on an H200, 356 µs against 455 with 128.
constexpr int64_t kRowsToUnpack = 128;
// Unpacking an element takes about so many.
constexpr double kOperationsToUnpack = 6;

// Whatever dtype holds them.
Region bytes_of(const Tensor& codes) {
  const Region held(codes);
  return {held.address, held.span * held.element_size, c10::kByte};
}

void pass_epilogue(Launch& launch, const Tensor& x, const Tensor& out, const Epilogue& epilogue) {
  launch.type("Out", out.scalar_type());
  epilogue.fusion ? launch.nested("epilogue", *epilogue.fusion) : launch.write("epilogue.output", out);
  for (const auto& [name, tensor] :
       {std::pair{"epilogue.scales", &epilogue.scales}, {"epilogue.biases", &epilogue.biases}})
    launch.read(name, tensor->defined() ? Region(*tensor) : Region(0, 0, x.scalar_type()));
}

// Of the weights' rows, how many share a load of x.
int64_t lines_for(int64_t height, int64_t all_units, const gpu::Properties& gpu) {
  const int64_t usual = std::min(kMaxLines, kMaxSums / height);
  if (gpu.has_few_registers()) return usual / 2;
  if (height > 1) return usual;
  int64_t lines = kLinesForOneRow;
  while (lines > 2 && all_units / lines < kThreadsForMoreLines * gpu.compute_units) lines /= 2;
  return lines;
}

void multiply_vectors(const PackedWeight& weight, const Tensor& given, const Tensor& ids, const Tensor& out,
                      const Epilogue& epilogue, const Extras& extras = {}) {
  if (out.numel() == 0) return;
  const gpu::Properties& gpu = properties();
  const int64_t units = ceil_div(weight.columns, weight.unit), padding = units * weight.unit - weight.columns;
  const auto whole_units = [&](const Tensor& rows) {
    return aligned(padding && rows.defined() ? at::constant_pad_nd(rows, {0, padding}) : rows,
                   Chunking::kPackBytes);
  };
  const Tensor x = whole_units(given), gain = whole_units(extras.gain);
  const int64_t slots = ids.defined() ? ids.numel() : 1, height = ids.defined() ? 1 : x.size(0);
  const int64_t padded_height = std::bit_ceil<uint64_t>(height), weights = extras.twin.defined() ? 2 : 1;
  const int64_t lines =
      std::max(weights, lines_for(padded_height, slots * weights * weight.rows * units, gpu));
  const int64_t teams = ceil_div(weight.rows, lines / weights);
  int64_t team = kMaxSums;
  while (team < std::min(units, kVectorGroupSize) &&
         slots * teams * team < kThreadsPerUnit * gpu.compute_units)
    team *= 2;
  const int64_t groups = ceil_div(teams * team, kVectorGroupSize);

  const auto run = [&](bool integers) {
    Launch launch("ops/packed/vector");
    if (integers) launch.not_portable();
    launch.type("In", x.scalar_type()).constant("Height", padded_height).constant("Lines", lines);
    launch.flag("Routed", ids.defined()).flag("Integers", integers).flag("Twin", weights == 2);
    launch.flag("Normed", gain.defined()).type("Gain", (gain.defined() ? gain : x).scalar_type());
    weight.pass_to(launch);
    pass_epilogue(launch, x, out, epilogue);
    launch.read("twin", bytes_of(extras.twin))
        .read("x", x)
        .read("gain", gain)
        .read("ids", ids)
        .fault(&kNoSuchExpert)
        .f32("eps", extras.eps)
        .u32("experts", weight.experts)
        .u32("height", height)
        .u32("units", units)
        .u32("teamShift", std::countr_zero<uint64_t>(team))
        .divisor("groupsPerId", groups)
        .divisor("idsPerRow", ids.defined() ? ids.size(1) : 1)
        .operations((2 * height + kOperationsToUnpack) * slots * weights * weight.rows * weight.columns)
        .run(slots * groups, kVectorGroupSize);
  };
  // Rounding x to 15 bits would show in float32, and takes as long as it saves for more rows.
  if (!gpu.integer_dot || height > 1 || x.element_size() != 2) return run(false);
  FastTier::run([&] { run(true); }, [&] { run(false); });
}

enum class Cut { None, Rows, Depth };

// `out` is [m, n], with the experts first where the depth is cut.
void multiply_tiles(const PackedWeight& weight, const Tensor& given, bool transposed, const Tensor& out,
                    const Epilogue& epilogue, Cut cut = Cut::None, const Tensor& ends = {}) {
  const Tensor x = packed(given);
  const int64_t batches = ends.defined() ? ends.numel() : 1, n = out.size(-1);
  const Gemm gemm{.dtype = x.scalar_type(),
                  .batches = batches,
                  .m = out.size(-2),
                  .n = n,
                  .k = transposed ? weight.columns : weight.rows,
                  .a_along_k = cut != Cut::Depth,
                  .b_along_k = transposed,
                  .boundaries = epilogue.fusion || out.scalar_type() == x.scalar_type() ? n : 1,
                  .share = 1.0 / batches,
                  .b_overhead = kRowsToUnpack};
  gemm.run("ops/packed/tiled", [&](Launch& launch) {
    launch.flag("CutsRows", cut == Cut::Rows).flag("CutsK", cut == Cut::Depth);
    weight.pass_to(launch);
    pass_epilogue(launch, x, out, epilogue);
    launch.read("x", x).read("ends", ends).u32("xStride", x.size(1));
  });
}

}  // namespace

PackedWeight elements_of(const Tensor& matrix, const char* format) {
  const Tensor codes = packed(matrix);
  return {.shader = "ops/packed/plain",
          .format = format,
          .codes = codes,
          .experts = matrix.dim() == 3 ? matrix.size(0) : 1,
          .rows = matrix.size(-2),
          .columns = matrix.size(-1),
          .pitch = codes.size(-1) * codes.element_size(),
          .unit = kUnit / matrix.element_size()};
}

PackedWeight dense(const Tensor& matrix) {
  const c10::ScalarType dtype = matrix.scalar_type();
  return elements_of(matrix, dtype == c10::kFloat  ? "Dense<F32>"
                             : dtype == c10::kHalf ? "Dense<F16>"
                                                   : "Dense<BF16>");
}

void check_input(const char* op, const Tensor& x, int64_t columns) {
  TORCH_CHECK(contains(kUnpackedDtypes, x.scalar_type()), op,
              ": expected an input of float32, float16 or bfloat16, but got ", x.scalar_type());
  TORCH_CHECK(x.dim() == 2 && x.size(1) == columns, op, ": expected an input with ", columns,
              " columns, but its size is ", x.sizes());
}

void PackedWeight::pass_to(Launch& launch) const {
  launch.include(shader)
      .type("Format", format)
      .read("weight.codes", bytes_of(codes))
      .read("weight.scales", scales)
      .read("weight.scaleCodes", scale_codes)
      .read("weight.scaleLevels", scale_levels)
      .read("weight.scaleOffset", scale_offset)
      .u32("weight.rows", rows)
      .u32("weight.columns", columns)
      .u32("weight.pitch", pitch)
      .u32("weight.groupShift", std::countr_zero<uint64_t>(group_size));
}

Tensor PackedWeight::linear(const Tensor& x, const Epilogue& epilogue, const Extras& extras) const {
  const Tensor out =
      epilogue.fusion ? epilogue.fusion->results[0] : new_tensor({x.size(0), rows}, epilogue.dtype);
  if (x.size(0) <= kMaxVectorRows) {
    multiply_vectors(*this, x, {}, out, epilogue, extras);
  } else {
    multiply_tiles(*this, x, true, out, epilogue);
  }
  return out;
}

Tensor PackedWeight::linear_backward(const Tensor& x) const {
  const Tensor out = new_tensor({x.size(0), columns}, x.scalar_type());
  multiply_tiles(*this, x, false, out, {x.scalar_type()});
  return out;
}

Tensor PackedWeight::routed(const Tensor& x, const Tensor& given, bool transposed) const {
  const Tensor ids = given.to(c10::kInt).contiguous();
  const Tensor out = new_tensor({ids.size(0), ids.size(1), transposed ? rows : columns}, x.scalar_type());
  if (transposed && ids.numel() < kMinRowsToSort * experts) {
    multiply_vectors(*this, x, ids, out, {x.scalar_type()});
    return out;
  }
  const auto [sorted, order] = ids.flatten().sort(/*stable=*/std::optional(true), 0, false);
  const Tensor all = at::arange(experts, ids.options());
  // Looking each id up in `all` is what raises for one that is out of range.
  const Tensor ends = at::searchsorted(all.index_select(0, sorted), all, /*out_int32=*/true, /*right=*/true);
  out.flatten(0, 1).index_copy_(
      0, order, grouped(x.index_select(0, order.floor_divide(ids.size(1))), ends, transposed));
  return out;
}

Tensor PackedWeight::grouped(const Tensor& x, const Tensor& ends, bool transposed) const {
  const Tensor out = new_tensor({x.size(0), transposed ? rows : columns}, x.scalar_type()).zero_();
  multiply_tiles(*this, x, transposed, out, {x.scalar_type()}, Cut::Rows, ends);
  return out;
}

Tensor PackedWeight::grouped_outer(const Tensor& x, const Tensor& ends) const {
  const Tensor out = new_tensor({ends.numel(), x.size(1), columns}, x.scalar_type());
  multiply_tiles(*this, x, false, out, {x.scalar_type()}, Cut::Depth, ends);
  return out;
}

Tensor PackedWeight::unpack(const Tensor& indices, c10::ScalarType dtype) const {
  const Tensor out = new_tensor({indices.defined() ? indices.numel() : rows, columns}, dtype);
  const Tensor wanted = indices.defined() ? indices.to(c10::kLong).contiguous() : indices;
  const int64_t pack = Gemm::pack_size(dtype), count = out.numel() / pack;
  Launch launch("ops/packed/rows");
  pass_to(launch.type("Out", dtype));
  launch.write("output", out).read("indices", wanted).fault(&kNoSuchRow).u32("count", count);
  launch.divisor("packsPerRow", columns / pack).run_threads(count);
  return out;
}

}  // namespace metalops::ops
