#include "torch/wrapper.h"

#include <ATen/EmptyTensor.h>
#include <ATen/MemoryOverlap.h>
#include <ATen/native/Resize.h>

#include "runtime/registry.h"
#include "torch/allocator.h"

namespace metalops {
namespace {

// An op that leaves out one of these isn't defined on it. Any other dtype that it leaves out is still to
// come.
constexpr DtypeSet kOrdinary = dtype_set(c10::kBool, c10::kByte, c10::kChar, c10::kShort, c10::kInt,
                                         c10::kLong, c10::kHalf, c10::kBFloat16, c10::kFloat, c10::kDouble);

at::Tensor allocate(c10::IntArrayRef sizes, c10::IntArrayRef strides, const c10::TensorOptions& options) {
  TORCH_CHECK(options.device().is_privateuseone(),
              "Expected all tensors to be on the same device, but found ",
              "at least two devices, metalops:", +current_device_index(), " and ", options.device(), "!");
  constexpr c10::DispatchKeySet kKeys(c10::DispatchKey::PrivateUse1);
  const c10::ScalarType dtype = options.dtype().toScalarType();
  if (!strides.empty())
    return at::detail::empty_strided_generic(sizes, strides, torch_allocator(), kKeys, dtype);
  return at::detail::empty_generic(sizes, torch_allocator(), kKeys, dtype, options.memory_format_opt());
}

void check_given(const at::Tensor& given, const c10::TensorOptions& options) {
  TORCH_CHECK(given.dtype() == options.dtype(), "Expected out tensor to have dtype ", options.dtype(),
              ", but got ", given.dtype(), " instead");
  TORCH_CHECK(given.device() == options.device(), "Expected out tensor to have device ", options.device(),
              ", but got ", given.device(), " instead");
}

}  // namespace

void Call::see(const at::Tensor& tensor) {
  if (!tensor.defined()) return;
  see(tensor.device());
  see(tensor.scalar_type());
}

void Call::see(at::ITensorListRef tensors) {
  for (const at::Tensor& tensor : tensors) see(tensor);
}

void Call::see(const c10::List<std::optional<at::Tensor>>& tensors) {
  for (const std::optional<at::Tensor> tensor : tensors) see(tensor);
}

void Call::see(c10::Device device) {
  if (device.is_privateuseone() && !device_) {
    device_ = device;
  } else if (device != device_) {
    other_device_ = device;
  }
}

void Call::see(const c10::Scalar& scalar) {
  if (scalar.isComplex()) see(c10::kComplexDouble);
}

void Call::enter() {
  previous_ = current_device_index();
  if (device_ && device_->has_index()) current_device_index() = device_->index();
}

Call::~Call() {
  current_device_index() = previous_;
}

bool Call::needs_fallback(DtypeSet dtypes) const {
  return dtypes_ & ~kOrdinary & ~dtypes;
}

void Call::require_one_device() const {
  TORCH_CHECK(!device_ || !other_device_,
              "Expected all tensors to be on the same device, but found at least two ", "devices, ", *device_,
              " and ", *other_device_, "!");
}

void throw_not_implemented(const char* op, c10::ScalarType dtype) {
  C10_THROW_ERROR(NotImplementedError, c10::str("\"", op, "\" not implemented for '", dtype, "'"));
}

void check_dtype(const char* op, DtypeSet dtypes, const at::Tensor& tensor) {
  if (tensor.defined() && !contains(dtypes, tensor.scalar_type()))
    throw_not_implemented(op, tensor.scalar_type());
}

void write_out(const at::Tensor& out, const at::Tensor& result) {
  if (!result.defined()) return;
  check_given(out, result.options());
  at::assert_no_internal_overlap(out);
  at::native::resize_output(out, result.sizes());
  out.copy_(result);
}

void write_in_place(const at::Tensor& self, const at::Tensor& result) {
  TORCH_CHECK(self.sizes() == result.sizes(), "output with shape ", self.sizes(),
              " doesn't match the broadcast shape ", result.sizes());
  TORCH_CHECK(c10::canCast(result.scalar_type(), self.scalar_type()), "result type ", result.scalar_type(),
              " can't be cast to the desired output type ", self.scalar_type());
  self.copy_(result);
}

void Output::prepare(Form form, c10::IntArrayRef sizes, c10::IntArrayRef strides,
                     const c10::TensorOptions& options, bool exact) {
  if (form == Form::Functional) {
    tensor = allocate(sizes, strides, options);
    return;
  }
  check_given(tensor, options);
  if (form == Form::InPlace) {
    TORCH_CHECK(sizes == tensor.sizes(), "Bad in-place call: input tensor size ", tensor.sizes(),
                " and output tensor size ", sizes, " should match");
  } else if (at::native::resize_output(tensor, sizes)) {
    if (!strides.empty()) {
      tensor.unsafeGetTensorImpl()->set_sizes_and_strides(sizes, strides);
    } else if (const auto format = options.memory_format_opt()) {
      tensor.unsafeGetTensorImpl()->empty_tensor_restride(*format);
    }
  }
  at::assert_no_internal_overlap(tensor);
  if (exact && tensor.strides() != strides) stand_in = allocate(sizes, strides, options);
}

at::Tensor Output::finish() {
  if (stand_in.defined()) tensor.copy_(stand_in);
  return std::move(tensor);
}

}  // namespace metalops
