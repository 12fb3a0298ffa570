// Pooling and unpooling.
#include "generated/pool/pool.h"

#include <ATen/native/Pool.h>

#include "compat/ops.h"
#include "kernels/copy.h"
#include "kernels/indexed.h"
#include "kernels/planes.h"

namespace metalops::ops {
namespace {

using at::Tensor;
using List = c10::IntArrayRef;

struct Windows {
  // A list of one stands for all axes.
  static int64_t along(List list, int64_t axis, int64_t otherwise) {
    return list.empty() ? otherwise : list.size() == 1 ? list[0] : list[list.size() - 1 - axis];
  }
  int64_t size_along(int64_t axis) const { return along(size, axis, 1); }
  int64_t stride_along(int64_t axis) const { return along(stride, axis, size_along(axis)); }
  int64_t padding_along(int64_t axis) const { return along(padding, axis, 0); }
  int64_t dilation_along(int64_t axis) const { return along(dilation, axis, 1); }

  Launch& pass_to(Launch& launch, const Tensor& whole, const Tensor& pooled, const Tensor& indices) const {
    launch.type("Element", whole.scalar_type()).constant("Rank", rank);
    launch.flag("Largest", indices.defined()).flag("Adaptive", size.empty()).flag("Fractional", fractional);
    for (int64_t axis = 0; axis < rank; ++axis) {
      launch.i32("windows.axes.size", extent(whole, rank, axis))
          .i32("windows.axes.pooledSize", extent(pooled, rank, axis))
          .i32("windows.axes.window", size_along(axis));
      launch.i32("windows.axes.padding", padding_along(axis))
          .i32("windows.axes.dilation", dilation_along(axis))
          .divisor("windows.axes.stride", stride_along(axis));
    }
    return launch.i32("windows.divisor", divisor.value_or(0)).i32("windows.countsPadding", counts_padding);
  }

  int64_t rank;
  List size{}, stride{}, padding{}, dilation{};  // without a size, the windows are adaptive
  bool counts_padding = false;
  std::optional<int64_t> divisor{};
  bool fractional = false;
};

c10::Scalar lowest(c10::ScalarType dtype) {
  if (c10::isFloatingType(dtype)) return -std::numeric_limits<double>::infinity();
  return dtype == c10::kByte ? 0 : int64_t{-1} << (8 * c10::elementSize(dtype) - 1);
}

// The largest element of each window if there are `indices`, or else the mean.
void pool(const Windows& windows, const Tensor& input, const Tensor& output, const Tensor& indices = {},
          const Tensor& samples = {}) {
  if (output.numel() == 0) return;
  int64_t volume = 1;
  for (int64_t d = -windows.rank; d < 0; ++d)
    volume *= windows.size.empty() ? ceil_div(input.size(d), output.size(d)) : windows.size_along(-1 - d);
  const bool wide = volume >= Launch::kMinSharedLoop, largest = indices.defined();
  const DenseOutput values(output, windows.rank), places(largest ? indices : values.tensor, values.tensor);
  Launch launch("ops/pool/pool");
  launch.flag("Wide", wide)
      .write("output", values.tensor)
      .write("indices", largest ? places.tensor : indices)
      .read("input", input);
  launch.read("samples", samples)
      .scalar("start", largest ? lowest(input.scalar_type()) : 0, input.scalar_type());
  windows.pass_to(launch.nested("planes", Planes{values.tensor, input, windows.rank}), input, output,
                  indices);
  wide ? launch.run(output.numel()) : launch.run_threads(output.numel());
  values.finish();
  places.finish();
}

void pool_backward(const Windows& windows, Tensor grad_output, const Tensor& grad_input,
                   Tensor indices = {}) {
  const int64_t outer = grad_input.dim() - windows.rank;
  TORCH_CHECK(grad_output.dtype() == grad_input.dtype() && grad_output.dim() == grad_input.dim() &&
                  (outer == 1 || outer == 2) &&
                  grad_output.sizes().slice(0, outer) == grad_input.sizes().slice(0, outer),
              "pooling: a gradient of ", grad_output.dtype(), " ", grad_output.sizes(),
              " doesn't fit an input of ", grad_input.dtype(), " ", grad_input.sizes());
  if (grad_output.numel() == 0) return void(grad_input.zero_());
  if (indices.defined()) {
    TORCH_CHECK(indices.scalar_type() == c10::kLong && indices.sizes() == grad_output.sizes(),
                "pooling: expected int64 indices of size ", grad_output.sizes());
    if (indices.strides() != grad_output.strides()) {
      const c10::MemoryFormat format = indices.suggest_memory_format();
      indices = indices.contiguous(format);
      grad_output = grad_output.contiguous(format);
    }
  }
  const DenseOutput grad(grad_input, windows.rank);
  int64_t covering = 1;  // about how many windows reach over one element
  for (int64_t axis = 0; axis < windows.rank; ++axis) {
    const int64_t pooled = grad_output.size(-1 - axis);
    const int64_t reach = (windows.size_along(axis) - 1) * windows.dilation_along(axis) + 1;
    covering *=
        windows.size.empty()
            ? ceil_div(pooled, std::max<int64_t>(grad_input.size(-1 - axis), 1))
            : std::min(pooled, windows.fractional ? reach : ceil_div(reach, windows.stride_along(axis)));
  }
  const bool wide = covering >= Launch::kMinSharedLoop;
  Launch launch("ops/pool/pool_backward");
  launch.flag("Wide", wide)
      .write("gradInput", grad.tensor)
      .read("indices", indices)
      .read("gradOutput", grad_output);
  launch.nested("planes", Planes{grad.tensor, grad_output, windows.rank});
  windows.pass_to(launch, grad_input, grad_output, indices);
  wide ? launch.run(grad_input.numel()) : launch.run_threads(grad_input.numel());
  grad.finish();
}

void check_planes(const char* op, const Tensor& self, int64_t rank) {
  TORCH_CHECK(self.dim() == rank + 1 || self.dim() == rank + 2, op, "(): Expected ", rank + 1, "D or ",
              rank + 2, "D tensor, but got ", self.sizes());
  for (int64_t d = -rank; d < 0; ++d) {
    TORCH_CHECK(self.size(d) > 0, op, "(): Expected input to have non-zero size for non-batch dimensions, ",
                "but input has sizes ", self.sizes());
  }
}

Tensor new_like(const Tensor& self, int64_t rank) {
  return new_planes(self, self.sizes().slice(self.dim() - rank), self.scalar_type());
}

std::array<int64_t, 3> max_pool3d_sizes(const Tensor& self, const Windows& w, bool ceil_mode) {
  check_planes("max_pool3d", self, 3);
  TORCH_CHECK(self.size(-4) > 0, "max_pool3d: Expected input to have channels, but got ", self.sizes());
  for (const List list : {w.size, w.stride.empty() ? w.size : w.stride, w.padding, w.dilation}) {
    TORCH_CHECK(list.size() == 1 || list.size() == 3,
                "max_pool3d: kernel_size, stride, padding and dilation must ",
                "either be a single int, or a tuple of three ints");
  }
  std::array<int64_t, 3> sizes;
  for (int64_t axis = 0; axis < 3; ++axis) {
    const int64_t size = w.size_along(axis), stride = w.stride_along(axis), dilation = w.dilation_along(axis);
    TORCH_CHECK(size > 0 && stride > 0 && dilation > 0,
                "max_pool3d: kernel size, stride and dilation should be greater than zero");
    TORCH_CHECK(w.padding_along(axis) <= size / 2,
                "pad should be smaller than or equal to half of kernel size");
    sizes[2 - axis] = at::native::pooling_output_shape(self.size(-1 - axis), size, w.padding_along(axis),
                                                       stride, dilation, ceil_mode);
    TORCH_CHECK(sizes[2 - axis] > 0, "Given input size: ", self.sizes(), ". Output size is too small");
  }
  return sizes;
}

void check_adaptive_planes(const char* op, const Tensor& self, int64_t rank) {
  try {
    check_planes(op, self, rank);
  } catch (const c10::Error& error) {
    TORCH_CHECK_VALUE(!compat::kAdaptiveAvgPoolRaisesValueError, error.msg());
    throw;
  }
}

Tensor adaptive_avg_pool(const char* op, const Tensor& self, List output_size, int64_t rank) {
  TORCH_CHECK(std::ssize(output_size) == rank, op, ": output_size must be ", rank);
  check_adaptive_planes(op, self, rank);
  const Tensor output = new_planes(self, output_size, self.scalar_type());
  pool({rank}, self, output);
  return output;
}

Tensor adaptive_avg_pool_backward(const char* op, const Tensor& grad_output, const Tensor& self,
                                  int64_t rank) {
  check_adaptive_planes(op, self, rank);
  check_adaptive_planes(op, grad_output, rank);
  const Tensor grad_input = new_like(self, rank);
  pool_backward({rank}, grad_output, grad_input);
  return grad_input;
}

void fractional_max_pool(const Tensor& self, List size, const Tensor& samples, const Tensor& out,
                         const Tensor& indices) {
  const int64_t rank = std::ssize(size), batch = self.dim() == rank + 2 ? self.size(0) : 1;
  if (out.numel() == 0) return;
  TORCH_CHECK(samples.dtype() == self.dtype() && samples.dim() == 3 && samples.size(0) >= batch &&
                  samples.size(1) == self.size(-1 - rank) && samples.size(2) == rank,
              "fractional_max_pool: expected ", self.dtype(), " random samples of size (", batch, ", ",
              self.size(-1 - rank), ", ", rank, "), but got ", samples.dtype(), " ", samples.sizes());
  pool({.rank = rank, .size = size, .fractional = true}, self, out, indices, samples.contiguous());
}

Tensor max_unpool(const Tensor& self, const Tensor& indices, List output_size, int64_t rank) {
  static const IndexRule kRule{{Fault::Type::Runtime, "max_unpool: found an invalid max index"}};
  TORCH_CHECK(indices.scalar_type() == c10::kLong,
              "elements in indices should be type int64 but got: ", indices.scalar_type());
  TORCH_CHECK(std::ssize(output_size) == rank, "There should be exactly ", rank, " elements in output_size");
  TORCH_CHECK(self.sizes() == indices.sizes(),
              "Expected shape of indices to be same as that of the input tensor (", self.sizes(),
              ") but got indices tensor with shape: ", indices.sizes());
  check_planes("max_unpool", self, rank);
  const Tensor result = new_planes(self, output_size, self.scalar_type());
  write_contiguous(result, [&](const Tensor& output) {
    const int64_t dim = self.dim() - rank;
    Indexed::elements(self.flatten(dim), output.zero_().flatten(dim), dim, indices.flatten(dim), kRule)
        .scatter();
  });
  return result;
}

}  // namespace

void max_pool2d(const Tensor& self, List size, List stride, List padding, List dilation, bool,
                const Tensor& out, const Tensor& indices) {
  pool({2, size, stride, padding, dilation}, self, out, indices);
}

void max_pool2d_backward(const Tensor& grad_output, const Tensor&, List size, List stride, List padding,
                         List dilation, bool, const Tensor& indices, const Tensor& grad_input) {
  pool_backward({2, size, stride, padding, dilation}, grad_output, grad_input, indices);
}

std::tuple<Tensor, Tensor> max_pool3d(const Tensor& self, List size, List stride, List padding, List dilation,
                                      bool ceil_mode) {
  const Windows windows{3, size, stride, padding, dilation};
  const auto sizes = max_pool3d_sizes(self, windows, ceil_mode);
  const Tensor output = new_planes(self, sizes, self.scalar_type()),
               indices = new_planes(self, sizes, c10::kLong);
  pool(windows, self, output, indices);
  return {output, indices};
}

Tensor max_pool3d_backward(const Tensor& grad_output, const Tensor& self, List size, List stride,
                           List padding, List dilation, bool ceil_mode, const Tensor& indices) {
  const Windows windows{3, size, stride, padding, dilation};
  const auto sizes = max_pool3d_sizes(self, windows, ceil_mode);
  TORCH_CHECK(grad_output.dim() > 3 && grad_output.sizes().slice(grad_output.dim() - 3) == List(sizes),
              "max_pool3d: expected a gradient that ends in ", List(sizes), ", but got ",
              grad_output.sizes());
  const Tensor grad_input = new_like(self, 3);
  pool_backward(windows, grad_output, grad_input, indices);
  return grad_input;
}

void avg_pool2d(const Tensor& self, int64_t height, int64_t width, int64_t stride_y, int64_t stride_x,
                int64_t padding_y, int64_t padding_x, bool, bool counts_padding,
                std::optional<int64_t> divisor, const Tensor& out) {
  pool({2, {height, width}, {stride_y, stride_x}, {padding_y, padding_x}, {}, counts_padding, divisor}, self,
       out);
}

void avg_pool3d(const Tensor& self, List size, List stride, List padding, bool, bool counts_padding,
                std::optional<int64_t> divisor, const Tensor& out) {
  pool({3, size, stride, padding, {}, counts_padding, divisor}, self, out);
}

void avg_pool2d_backward(const Tensor& grad_output, const Tensor&, List size, List stride, List padding, bool,
                         bool counts_padding, std::optional<int64_t> divisor, const Tensor& grad_input) {
  pool_backward({2, size, stride, padding, {}, counts_padding, divisor}, grad_output, grad_input);
}

void avg_pool3d_backward(const Tensor& grad_output, const Tensor&, List size, List stride, List padding, bool,
                         bool counts_padding, std::optional<int64_t> divisor, const Tensor& grad_input) {
  pool_backward({3, size, stride, padding, {}, counts_padding, divisor}, grad_output, grad_input);
}

void adaptive_max_pool(const Tensor& self, List output_size, const Tensor& out, const Tensor& indices) {
  pool({std::ssize(output_size)}, self, out, indices);
}

void adaptive_max_pool2d_backward(const Tensor& grad_output, const Tensor&, const Tensor& indices,
                                  const Tensor& grad_input) {
  pool_backward({2}, grad_output, grad_input, indices);
}

void adaptive_max_pool3d_backward(const Tensor& grad_output, const Tensor&, const Tensor& indices,
                                  const Tensor& grad_input) {
  pool_backward({3}, grad_output, grad_input, indices);
}

Tensor adaptive_avg_pool2d(const Tensor& self, List output_size) {
  return adaptive_avg_pool("adaptive_avg_pool2d", self, output_size, 2);
}

Tensor adaptive_avg_pool3d(const Tensor& self, List output_size) {
  return adaptive_avg_pool("adaptive_avg_pool3d", self, output_size, 3);
}

Tensor adaptive_avg_pool2d_backward(const Tensor& grad_output, const Tensor& self) {
  return adaptive_avg_pool_backward("adaptive_avg_pool2d_backward", grad_output, self, 2);
}

Tensor adaptive_avg_pool3d_backward(const Tensor& grad_output, const Tensor& self) {
  return adaptive_avg_pool_backward("adaptive_avg_pool3d_backward", grad_output, self, 3);
}

void fractional_max_pool2d(const Tensor& self, List size, List, const Tensor& samples, const Tensor& out,
                           const Tensor& indices) {
  fractional_max_pool(self, size, samples, out, indices);
}

void fractional_max_pool3d(const Tensor& self, int64_t depth, int64_t height, int64_t width, int64_t, int64_t,
                           int64_t, const Tensor& samples, int64_t, int64_t, int64_t, int64_t, int64_t,
                           const Tensor& out, const Tensor& indices) {
  fractional_max_pool(self, {depth, height, width}, samples, out, indices);
}

void fractional_max_pool2d_backward(const Tensor& grad_output, const Tensor&, List size, List,
                                    const Tensor& indices, const Tensor& grad_input) {
  pool_backward({.rank = 2, .size = size, .fractional = true}, grad_output, grad_input, indices);
}

Tensor fractional_max_pool3d_backward(const Tensor& grad_output, const Tensor& self, List size, List,
                                      const Tensor& indices) {
  check_planes("fractional_max_pool3d_backward", self, 3);
  TORCH_CHECK(size.size() == 3, "fractional_max_pool3d: kernel_size must be a tuple of three ints");
  const Tensor grad_input = new_like(self, 3);
  pool_backward({.rank = 3, .size = size, .fractional = true}, grad_output, grad_input, indices);
  return grad_input;
}

Tensor max_unpool2d(const Tensor& self, const Tensor& indices, List output_size) {
  return max_unpool(self, indices, output_size, 2);
}

Tensor max_unpool3d(const Tensor& self, const Tensor& indices, List output_size, List stride, List padding) {
  TORCH_CHECK(stride.size() == 3 && padding.size() == 3 && std::ranges::min(stride) > 0,
              "max_unpool3d: expected three strides greater than zero, and three paddings");
  return max_unpool(self, indices, output_size, 3);
}

}  // namespace metalops::ops
