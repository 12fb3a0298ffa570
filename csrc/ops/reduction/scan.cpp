// Cumulative sums, products and extremes. Mirrors shaders/ops/reduction/scan.slang.
#include "generated/reduction/scan.h"

#include <bit>

#include "kernels/copy.h"
#include "kernels/reduce.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// The elements that one thread scans by itself. For 2^24 floats on an H100, 4 take 6% longer and 16 take 15%.
constexpr int64_t kRun = 8;
// Lanes that take neighbouring lines, where those lie side by side in memory.
constexpr int64_t kLanesAcross = 32;

struct Series {
  Tensor values, indices;
};

// Everything is dense, as [outer][length][inner]. The output may be the input.
void scan_dense(const Reducer& reducer, const Series& output, const Series& input, int64_t length,
                int64_t inner) {
  const c10::ScalarType common = output.values.scalar_type();
  const int64_t lines = input.values.numel() / length;
  const int64_t team = std::min(std::bit_ceil<uint64_t>(ceil_div(length, kRun)),
                                Launch::kGroupSize / std::bit_ceil<uint64_t>(std::min(inner, kLanesAcross)));
  const int64_t tiles = ceil_div(lines, Launch::kGroupSize / team), parts = ceil_div(length, team * kRun);

  const auto run = [&](const Series& to, const Series& totals, const Series& carries) {
    Launch launch("ops/reduction/scan");
    reducer.plug_into(launch)
        .type("Common", common)
        .type("Partial", value_type(common))
        .type("In", input.values.scalar_type())
        .flag("Converted", input.values.scalar_type() != common)
        .constant("Run", kRun)
        .write("output.values", to.values)
        .write("output.indices", to.indices)
        .write("totals.values", totals.values)
        .write("totals.indices", totals.indices)
        .read("carries.values", carries.values)
        .read("carries.indices", carries.indices)
        .read("input.values", input.values)
        .read("input.indices", input.indices)
        .u32("lines", lines)
        .u32("length", length)
        .u32("parts", parts)
        .u32("teamShift", std::countr_zero<uint64_t>(team))
        .divisor("inner", inner)
        .divisor("tiles", tiles)
        .run(tiles * parts);
  };
  Series totals;
  if (parts > 1) {
    totals.values = new_tensor({lines * parts}, value_type(common));
    if (reducer.indexed) totals.indices = new_tensor({lines * parts}, c10::kLong);
    run({}, totals, {});
    scan_dense(reducer, totals, totals, parts, inner);
  }
  run(output, {}, totals);
}

void scan(const Reducer& reducer, const Tensor& self, int64_t dim, const Tensor& out,
          const Tensor& indices = {}) {
  dim = at::maybe_wrap_dim(dim, self.dim());
  if (self.numel() == 0) return;
  const int64_t length = self.dim() ? self.size(dim) : 1;
  int64_t inner = 1;
  for (int64_t d = dim + 1; d < self.dim(); ++d) inner *= self.size(d);
  write_contiguous(out, [&](const Tensor& values) {
    const auto run = [&](const Tensor& positions) {
      scan_dense(reducer, {values, positions}, {self.contiguous(), {}}, length, inner);
    };
    indices.defined() ? write_contiguous(indices, run) : run(indices);
  });
}

}  // namespace

void cumsum(const Tensor& self, int64_t dim, std::optional<at::ScalarType>, const Tensor& out) {
  scan(kSum, self, dim, out);
}

void cumprod(const Tensor& self, int64_t dim, std::optional<at::ScalarType>, const Tensor& out) {
  scan(kProduct, self, dim, out);
}

Tensor logcumsumexp(const Tensor& self, int64_t dim) {
  static const Reducer kLogSumExp("ops/reduction/logsumexp", "LogSumExp");
  const Tensor out = new_tensor(self.sizes(), self.scalar_type());
  scan(kLogSumExp, self, dim, out);
  return out;
}

// Unlike in a reduction, the last of equals wins.
void cummax(const Tensor& self, Tensor& values, Tensor& indices, int64_t dim) {
  static const Reducer kLastMax("ops/reduction/extremes", "LastMax", {"x"}, {}, {.indexed = true});
  scan(kLastMax, self, dim, values, indices);
}

void cummin(const Tensor& self, Tensor& values, Tensor& indices, int64_t dim) {
  static const Reducer kLastMin("ops/reduction/extremes", "LastMin", {"x"}, {}, {.indexed = true});
  scan(kLastMin, self, dim, values, indices);
}

}  // namespace metalops::ops
