// Cutting sliding windows out of a tensor, and adding them back. Mirrors shaders/ops/tensor/unfold.slang and
// fold.slang.
#include "generated/tensor/unfold.h"

#include <ATen/WrapDimUtils.h>
#include <ATen/ops/complex.h>

#include "kernels/complex.h"
#include "kernels/copy.h"
#include "runtime/chunking.h"

namespace metalops::ops {
namespace {

// Windows along one dimension.
struct Windows {
  int64_t size, taps, dilation, padding, stride;

  int64_t reach() const { return (taps - 1) * dilation; }
  int64_t count() const { return (size + 2 * padding - reach() - 1) / stride + 1; }
};

std::array<Windows, 2> windows_2d(at::IntArrayRef size, at::IntArrayRef kernel_size, at::IntArrayRef dilation,
                                  at::IntArrayRef padding, at::IntArrayRef stride) {
  for (const at::IntArrayRef pair : {size, kernel_size, dilation, padding, stride}) {
    TORCH_CHECK(pair.size() == 2, "expected two values for each size, dilation, padding and stride, but got ",
                pair);
  }
  std::array<Windows, 2> axes;
  for (size_t i = 0; i < 2; ++i) {
    axes[i] = {size[i], kernel_size[i], dilation[i], padding[i], stride[i]};
    TORCH_CHECK(kernel_size[i] > 0, "kernel size should be greater than zero, but got ", kernel_size);
    TORCH_CHECK(dilation[i] > 0, "dilation should be greater than zero, but got ", dilation);
    TORCH_CHECK(stride[i] > 0, "stride should be greater than zero, but got ", stride);
    TORCH_CHECK(padding[i] >= 0, "padding should be non-negative, but got ", padding);
    TORCH_CHECK(size[i] + 2 * padding[i] > axes[i].reach(), "With spatial size ", size,
                ", kernel_size=", kernel_size, ", dilation=", dilation, " and padding=", padding,
                ", there is no room for one sliding block");
  }
  return axes;
}

struct FoldAxis {
  void pass_to(Launch& launch) const {
    struct Steps {
      int64_t count, distance, memory_stride;
    } looped{windows.count(), windows.stride, window_stride},
        found{windows.taps, windows.dilation, tap_stride};
    // Windows and taps can trade places. A thread loops over those that are further apart.
    if (found.distance > looped.distance) std::swap(looped, found);
    launch.divisor("size", windows.size)
        .divisor("stride", looped.distance)
        .divisor("dilation", found.distance)
        .u32("padding", windows.padding)
        .u32("reach", (found.count - 1) * found.distance)
        .u32("windows", looped.count)
        .u32("windowStride", looped.memory_stride)
        .u32("tapStride", found.memory_stride);
  }

  Windows windows;
  int64_t window_stride, tap_stride;
};

struct UnfoldAxis {
  void pass_to(Launch& launch) const {
    launch.divisor("taps", windows.taps)
        .u32("inputSize", windows.size)
        .u32("inputStride", input_stride)
        .i32("stride", windows.stride)
        .i32("dilation", windows.dilation)
        .i32("padding", windows.padding);
  }

  Windows windows;
  int64_t input_stride;
};

void fold(const at::Tensor& out, const at::Tensor& blocks, int64_t plane_stride, FoldAxis y, FoldAxis x) {
  Launch("ops/tensor/fold")
      .type("Element", out.scalar_type())
      .write("output", out)
      .read("input", blocks)
      .u32("count", out.numel())
      .u32("planeStride", plane_stride)
      .nested("y", y)
      .nested("x", x)
      .run_threads(out.numel());
}

}  // namespace

at::Tensor im2col(const at::Tensor& self, at::IntArrayRef kernel_size, at::IntArrayRef dilation,
                  at::IntArrayRef padding, at::IntArrayRef stride) {
  TORCH_CHECK(
      (self.dim() == 3 || self.dim() == 4) && c10::multiply_integers(self.sizes().slice(self.dim() - 3)) > 0,
      "Expected 3D or 4D (batch mode) tensor with possibly 0 batch size and other non-zero dimensions for "
      "input, but got: ",
      self.sizes());
  if (moves_by_parts(self)) {
    const auto of = [&](int i) { return ops::im2col(part(self, i), kernel_size, dilation, padding, stride); };
    return at::complex(of(0), of(1));
  }
  const int64_t leading = self.dim() - 2;
  const auto [y, x] = windows_2d(self.sizes().slice(leading), kernel_size, dilation, padding, stride);
  at::DimVector sizes(self.sizes().slice(0, leading));
  sizes.back() *= y.taps * x.taps;
  sizes.push_back(y.count() * x.count());
  const at::Tensor out = new_tensor(sizes, self.scalar_type());

  const Layout planes(self.sizes().slice(0, leading), {self.strides().slice(0, leading)});
  Chunking chunks = Chunking::of_dense(out, y.count() * x.count());
  if (x.count() < chunks.width) chunks = {chunks.rows, chunks.columns, 1, true};
  const bool dense = x.stride == 1 && self.stride(-1) == 1;
  Launch("ops/tensor/unfold")
      .type("Element", bits_type(self.element_size()))
      .constant("Rank", planes.rank())
      .flag("Dense", dense)
      .flag("DenseRows", dense && y.stride * self.stride(-2) == x.count())
      .write("output", out)
      .read("input", self)
      .nested("chunks", chunks)
      .divisor("windowsX", x.count())
      .nested("y", UnfoldAxis{y, self.stride(-2)})
      .nested("x", UnfoldAxis{x, self.stride(-1)})
      .indexer("planes", planes)
      .run_threads(chunks.count());
  return out;
}

at::Tensor col2im(const at::Tensor& self, at::IntArrayRef output_size, at::IntArrayRef kernel_size,
                  at::IntArrayRef dilation, at::IntArrayRef padding, at::IntArrayRef stride) {
  const auto [y, x] = windows_2d(output_size, kernel_size, dilation, padding, stride);
  TORCH_CHECK(
      (self.dim() == 2 || self.dim() == 3) && self.size(-1) > 0 && self.size(-2) > 0,
      "Expected 2D or 3D (batch mode) tensor for input with possibly 0 batch size and non-zero dimensions "
      "for input, but got: ",
      self.sizes());
  const int64_t taps = y.taps * x.taps, blocks = y.count() * x.count();
  TORCH_CHECK(self.size(-2) % taps == 0,
              "Expected size of input's dimension 1 to be divisible by the product of ",
              "kernel_size, but got input.size(1)=", self.size(-2), " and kernel_size=", kernel_size);
  TORCH_CHECK(self.size(-1) == blocks,
              "Expected size of input's dimension 2 to match the calculated number of ", "sliding blocks ",
              y.count(), " * ", x.count(), " = ", blocks, ", but got input.size(2)=", self.size(-1));
  at::DimVector sizes(self.sizes().slice(0, self.dim() - 2));
  sizes.append({self.size(-2) / taps, y.size, x.size});
  const at::Tensor out = new_tensor(sizes, self.scalar_type());
  fold(out, self.contiguous(), taps * blocks, {y, x.count(), x.taps * blocks}, {x, 1, blocks});
  return out;
}

// The gradient is [outer, window, inner, tap]. The inner dimensions are an axis whose windows are single
// elements.
at::Tensor unfold_backward(const at::Tensor& grad, at::IntArrayRef input_sizes, int64_t dim, int64_t size,
                           int64_t step) {
  TORCH_CHECK_VALUE(step > 0, "step is ", step, " but must be > 0");
  const at::Tensor out = new_tensor(input_sizes, grad.scalar_type());
  const at::Tensor shaped = out.unfold(dim, size, step);
  TORCH_CHECK(grad.sizes() == shaped.sizes(), "expected a gradient of size ", shaped.sizes(), ", but got ",
              grad.sizes());
  if (grad.numel() == 0) return out.zero_();
  dim = at::maybe_wrap_dim(dim, out.dim());
  const int64_t inner = out.dim() ? out.stride(dim) : 1;
  const Windows along{out.dim() ? out.size(dim) : 1, size, 1, 0, step};
  fold(out, grad.contiguous(), along.count() * inner * size, {along, inner * size, 1},
       {{inner, 1, 1, 0, 1}, size, 0});
  return out;
}

}  // namespace metalops::ops
