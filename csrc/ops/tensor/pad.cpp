// Constant, reflecting and replicating pads. Mirrors shaders/ops/tensor/pad.slang and pad_backward.slang.
#include "generated/tensor/pad.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>

#include "kernels/complex.h"
#include "kernels/copy.h"
#include "runtime/chunking.h"

namespace metalops::ops {
namespace {

enum class Mode { Constant, Reflect, Replicate };

struct Axis {
  int64_t output_size = 1, input_size = 1, before = 0, stride = 0;

  bool is_padded() const { return before != 0 || output_size != input_size; }

  void pass_to(Launch& launch) const {
    launch.divisor("outputSize", output_size)
        .u32("inputSize", input_size)
        .i32("before", before)
        .u32("stride", stride);
  }
};

// `padding` has a pair for each of the last dimensions, the very last first.
int64_t before(at::IntArrayRef padding, const at::Tensor& tensor, int64_t dim) {
  const size_t pair = 2 * (tensor.dim() - 1 - dim);
  return pair < padding.size() ? padding[pair] : 0;
}

at::DimVector padded_sizes(const at::Tensor& self, at::IntArrayRef padding) {
  at::DimVector sizes(self.sizes());
  for (size_t i = 0; i < padding.size(); ++i) sizes[self.dim() - 1 - i / 2] += padding[i];
  return sizes;
}

// In the order of the output's memory, innermost first, with unpadded neighbours merged. At least two.
c10::SmallVector<Axis, 5> axes_of(const at::Tensor& out, const at::Tensor& self, at::IntArrayRef padding) {
  at::DimVector order(out.dim());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int64_t dim) { return out.stride(dim); });
  c10::SmallVector<Axis, 5> axes;
  for (const int64_t dim : order) {
    const Axis axis{out.size(dim), self.size(dim), before(padding, self, dim), self.stride(dim)};
    if (axis.output_size == 1 && !axis.is_padded()) continue;
    if (!axes.empty() && !axis.is_padded() && !axes.back().is_padded() &&
        axes.back().stride * axes.back().input_size == axis.stride) {
      axes.back().input_size = axes.back().output_size *= axis.output_size;
    } else {
      axes.push_back(axis);
    }
  }
  axes.resize(std::max<size_t>(axes.size(), 2));
  return axes;
}

void pad(const at::Tensor& out, const at::Tensor& self, at::IntArrayRef padding, Mode mode,
         const at::Scalar& value = 0) {
  if (moves_by_parts(out)) {
    for (const int i : {0, 1}) pad(part(out, i), part(self, i), padding, mode, part(value, i));
    return;
  }
  const uint64_t fill = element_bits(value, out.scalar_type());
  if (out.numel() == 0) return;
  if (!out.is_non_overlapping_and_dense()) {
    return write_contiguous(out, [&](const at::Tensor& dense) { pad(dense, self, padding, mode, value); });
  }
  const auto axes = axes_of(out, self, padding);
  Launch launch("ops/tensor/pad");
  launch.type("Element", bits_type(out.element_size()))
      .constant("Mode", static_cast<int>(mode))
      .constant("Rank", axes.size() - 1)
      .flag("Dense", axes[0].stride == 1)
      .write("output", out)
      .read("input", self)
      .u64("fill", fill);
  const Chunking chunks = Chunking::of_dense(out, axes[0].output_size);
  launch.nested("chunks", chunks);
  for (const Axis& axis : axes) launch.nested(&axis == &axes[0] ? "inner" : "outer", axis);
  launch.run_threads(chunks.count());
}

// Sums the long borders of a replicating pad, which a thread would loop over, to one element each.
void shorten_borders(at::Tensor& gradient, int64_t dim, int64_t length, int64_t& before) {
  const auto total = [&](int64_t first, int64_t end) {
    return gradient.slice(dim, first, end).sum(dim, true, value_type(gradient.scalar_type()));
  };
  const int64_t padded = gradient.size(dim), first = std::clamp<int64_t>(before, 0, padded),
                end = std::clamp<int64_t>(before + length, 0, padded);
  if (first + padded - end < Launch::kMinSharedLoop) return;
  gradient =
      at::cat({total(0, first), gradient.slice(dim, first, end), total(end, padded)}, dim).contiguous();
  before = std::min<int64_t>(std::max(before, -length), 0) + 1;
}

// One dimension at a time, with float32 in between.
void pad_backward(const at::Tensor& out, const at::Tensor& grad_output, at::IntArrayRef padding, Mode mode) {
  TORCH_CHECK(grad_output.dtype() == out.dtype(), "expected a gradient of type ", out.dtype(), " but found ",
              grad_output.dtype());
  write_contiguous(out, [&](const at::Tensor& dense) {
    at::Tensor gradient = grad_output.contiguous();
    for (int64_t dim = out.dim() - padding.size() / 2; dim < out.dim(); ++dim) {
      at::DimVector sizes(gradient.sizes());
      sizes[dim] = out.size(dim);
      const at::Tensor folded =
          dim + 1 == out.dim() ? dense : new_tensor(sizes, value_type(out.scalar_type()));
      int64_t border = before(padding, out, dim);
      if (mode == Mode::Replicate) shorten_borders(gradient, dim, sizes[dim], border);
      Launch("ops/tensor/pad_backward")
          .type("Out", folded.scalar_type())
          .type("In", gradient.scalar_type())
          .flag("Reflect", mode == Mode::Reflect)
          .write("output", folded)
          .read("gradient", gradient)
          .u32("count", folded.numel())
          .divisor("inner", c10::multiply_integers(folded.sizes().slice(dim + 1)))
          .divisor("length", sizes[dim])
          .i32("paddedLength", gradient.size(dim))
          .i32("before", border)
          .run_threads(folded.numel());
      gradient = folded;
    }
  });
}

// The checks that PyTorch's meta functions make for the other pads.
at::DimVector reflected_2d_sizes(const at::Tensor& self, at::IntArrayRef padding) {
  TORCH_CHECK(padding.size() == 4, "padding size is expected to be 4, but got: ", padding.size());
  TORCH_CHECK(
      (self.dim() == 3 || self.dim() == 4) && c10::multiply_integers(self.sizes().slice(self.dim() - 3)) > 0,
      "Expected 3D or 4D (batch mode) tensor with possibly 0 batch size and other non-zero dimensions for "
      "input, but got: ",
      self.sizes());
  for (size_t i = 0; i < padding.size(); ++i) {
    TORCH_CHECK(padding[i] < self.size(-1 - int64_t(i / 2)),
                "Padding size should be less than the corresponding input dimension, but got: padding ",
                padding, " for input ", self.sizes());
  }
  const at::DimVector sizes = padded_sizes(self, padding);
  TORCH_CHECK(sizes.end()[-1] >= 1 || sizes.end()[-2] >= 1, "input ", self.sizes(),
              " is too small for padding ", padding);
  return sizes;
}

at::Tensor checked_backward(const at::Tensor& grad_output, const at::Tensor& self, at::IntArrayRef padding,
                            Mode mode) {
  TORCH_CHECK(padding.size() % 2 == 0 && int64_t(padding.size()) < 2 * self.dim(), "padding ", padding,
              " doesn't fit an input of size ", self.sizes());
  const at::DimVector expected = padded_sizes(self, padding);
  TORCH_CHECK(grad_output.sizes() == at::IntArrayRef(expected), "expected a gradient of size ",
              at::IntArrayRef(expected), ", but got ", grad_output.sizes());
  const at::Tensor out = new_tensor(self.sizes(), self.scalar_type());
  pad_backward(out, grad_output, padding, mode);
  return out;
}

}  // namespace

at::Tensor constant_pad_nd(const at::Tensor& self, at::IntArrayRef padding, const at::Scalar& value) {
  TORCH_CHECK(padding.size() % 2 == 0, "Length of pad must be even but instead it equals ", padding.size());
  TORCH_CHECK(int64_t(padding.size()) <= 2 * self.dim(),
              "Length of pad should be no more than twice the number of ",
              "dimensions of the input. Pad length is ", padding.size(), " while the input has ", self.dim(),
              " dimensions.");
  for (size_t i = 0; i < padding.size(); i += 2) {
    const int64_t size = self.size(self.dim() - 1 - i / 2);
    TORCH_CHECK(size + std::min<int64_t>(padding[i], 0) + std::min<int64_t>(padding[i + 1], 0) >= 0,
                "The input size ", size, ", plus negative padding ", padding[i], " and ", padding[i + 1],
                " resulted in a negative output size, which is invalid.");
  }
  const at::Tensor out = at::empty(padded_sizes(self, padding), self.options(), self.suggest_memory_format());
  pad(out, self, padding, Mode::Constant, value);
  return out;
}

void reflection_pad(const at::Tensor& self, at::ArrayRef<int64_t> padding, const at::Tensor& out) {
  pad(out, self, padding, Mode::Reflect);
}

void replication_pad(const at::Tensor& self, at::ArrayRef<int64_t> padding, const at::Tensor& out) {
  pad(out, self, padding, Mode::Replicate);
}

at::Tensor reflection_pad2d(const at::Tensor& self, at::IntArrayRef padding) {
  const at::Tensor out =
      at::empty(reflected_2d_sizes(self, padding), self.options(), self.suggest_memory_format());
  pad(out, self, padding, Mode::Reflect);
  return out;
}

void reflection_pad_backward(const at::Tensor& grad_output, const at::Tensor&, at::ArrayRef<int64_t> padding,
                             const at::Tensor& out) {
  pad_backward(out, grad_output, padding, Mode::Reflect);
}

void replication_pad_backward(const at::Tensor& grad_output, const at::Tensor&, at::ArrayRef<int64_t> padding,
                              const at::Tensor& out) {
  pad_backward(out, grad_output, padding, Mode::Replicate);
}

at::Tensor reflection_pad2d_backward(const at::Tensor& grad_output, const at::Tensor& self,
                                     at::IntArrayRef padding) {
  return checked_backward(grad_output, self, padding, Mode::Reflect);
}

at::Tensor replication_pad_backward(const at::Tensor& grad_output, const at::Tensor& self,
                                    at::IntArrayRef padding) {
  return checked_backward(grad_output, self, padding, Mode::Replicate);
}

}  // namespace metalops::ops
