// Allocating and resizing tensors.
#include <ATen/Context.h>
#include <ATen/EmptyTensor.h>
#include <ATen/native/Resize.h>
#include <ATen/native/ResizeCommon.h>

#include "generated/tensor/storage.h"
#include "kernels/copy.h"
#include "torch/allocator.h"

namespace metalops::ops {
namespace {

constexpr c10::DispatchKeySet kKeys(c10::DispatchKey::PrivateUse1);

void check_options(std::optional<at::Layout> layout, std::optional<bool> pin_memory) {
  TORCH_CHECK_NOT_IMPLEMENTED(c10::layout_or_default(layout) == c10::kStrided,
                              "metalops has only strided tensors");
  TORCH_CHECK(!pin_memory.value_or(false), "Only dense CPU tensors can be pinned");
}

void grow_storage(const at::Tensor& tensor, c10::IntArrayRef sizes, size_t bytes) {
  if (c10::multiply_integers(sizes) != 0 && bytes > tensor.storage().nbytes())
    resize_storage(tensor.storage(), bytes);
}

// With deterministic algorithms, new memory holds NaN or the largest integer.
bool fills_new_memory() {
  const at::Context& context = at::globalContext();
  return context.deterministicAlgorithms() && context.deterministicFillUninitializedMemory();
}

at::Tensor fresh(at::Tensor tensor) {
  if (fills_new_memory()) at::native::fill_empty_deterministic_(tensor);
  return tensor;
}

}  // namespace

at::Tensor empty(at::IntArrayRef size, std::optional<at::ScalarType> dtype, std::optional<at::Layout> layout,
                 std::optional<at::Device>, std::optional<bool> pin_memory,
                 std::optional<at::MemoryFormat> memory_format) {
  check_options(layout, pin_memory);
  return fresh(
      at::detail::empty_generic(size, torch_allocator(), kKeys, c10::dtype_or_default(dtype), memory_format));
}

at::Tensor empty_strided(at::IntArrayRef size, at::IntArrayRef stride, std::optional<at::ScalarType> dtype,
                         std::optional<at::Layout> layout, std::optional<at::Device>,
                         std::optional<bool> pin_memory) {
  check_options(layout, pin_memory);
  return fresh(at::detail::empty_strided_generic(size, stride, torch_allocator(), kKeys,
                                                 c10::dtype_or_default(dtype)));
}

const at::Tensor& resize_(const at::Tensor& self, at::IntArrayRef size,
                          std::optional<at::MemoryFormat> format) {
  TORCH_CHECK(format != at::MemoryFormat::Preserve, "Unsupported memory format Preserve");
  if (self.sizes() != size) {
    at::detail::check_size_nonnegative(size);
    const size_t before = self.storage().nbytes();
    grow_storage(self, size,
                 at::detail::computeStorageNbytesContiguous(size, self.itemsize(), self.storage_offset()));
    self.unsafeGetTensorImpl()->set_sizes_contiguous(size);
    if (fills_new_memory()) at::native::fill_resize_deterministic_(self, before);
  }
  if (format) self.unsafeGetTensorImpl()->empty_tensor_restride(*format);
  return self;
}

at::Tensor& set_(at::Tensor& self, at::Storage source, int64_t offset, at::IntArrayRef size,
                 at::IntArrayRef stride) {
  at::native::checkSetStorage(self, std::move(source), offset, size, stride);
  const auto contiguous = c10::contiguous_strides(size);
  if (stride.data() == nullptr) stride = contiguous;
  grow_storage(self, size, at::detail::computeStorageNbytes(size, stride, self.itemsize(), offset));
  self.unsafeGetTensorImpl()->set_sizes_and_strides(size, stride, offset);
  return self;
}

at::Tensor& set_(at::Tensor& self) {
  return ops::set_(self, new_tensor({0}, self.scalar_type()).storage(), 0, {0}, {});
}

// A device's streams share one queue, so memory is always reused in order.
void record_stream(at::Tensor&, at::Stream) {}

// `Module.to` keeps a parameter's identity, and so its ties, only if its data may be swapped for the moved
// one.
bool _has_compatible_shallow_copy_type(const at::Tensor& self, const at::Tensor& from) {
  const auto is_plain = [](const at::Tensor& tensor) {
    return (tensor.is_cpu() || tensor.is_cuda() || tensor.is_privateuseone()) &&
           tensor.layout() == c10::kStrided && !tensor.is_quantized() && !tensor.is_nested() &&
           !tensor.key_set().has(c10::DispatchKey::Python);
  };
  return (is_plain(self) && is_plain(from)) ||
         self.unsafeGetTensorImpl()->has_compatible_shallow_copy_type(from.key_set());
}

}  // namespace metalops::ops
