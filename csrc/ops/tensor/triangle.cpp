// triu and tril. Mirrors shaders/ops/tensor/triangle.slang.
#include "generated/tensor/triangle.h"

#include "kernels/complex.h"
#include "kernels/copy.h"
#include "runtime/chunking.h"

namespace metalops::ops {
namespace {

void triangle(const at::Tensor& out, const at::Tensor& self, int64_t diagonal, bool upper) {
  if (out.numel() == 0) return;
  if (moves_by_parts(out)) {
    for (const int i : {0, 1}) triangle(part(out, i), part(self, i), diagonal, upper);
    return;
  }
  at::DimVector row_numbers(self.dim() - 1, 0);
  row_numbers.back() = 1;
  const Layout rows(self.sizes().slice(0, self.dim() - 1),
                    {self.strides().slice(0, self.dim() - 1), row_numbers});
  write_contiguous(out, [&](const at::Tensor& dense) {
    Chunking chunks = Chunking::of_dense(dense, self.size(-1));
    chunks.aligned &= rows_are_aligned(self, rows, 0, chunks.width);
    Launch("ops/tensor/triangle")
        .type("Element", bits_type(self.element_size()))
        .constant("Rank", rows.rank())
        .flag("Dense", self.stride(-1) == 1)
        .write("output", dense)
        .read("input", self)
        .nested("chunks", chunks)
        .indexer("rows", rows)
        .u32("columnStride", self.stride(-1))
        .i32("diagonal", std::clamp(diagonal, -self.size(-2), self.size(-1)))
        .u32("upper", upper)
        .run_threads(chunks.count());
  });
}

}  // namespace

void triu(const at::Tensor& self, int64_t diagonal, const at::Tensor& out) {
  triangle(out, self, diagonal, true);
}

void tril(const at::Tensor& self, int64_t diagonal, const at::Tensor& out) {
  triangle(out, self, diagonal, false);
}

}  // namespace metalops::ops
