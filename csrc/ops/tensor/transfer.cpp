// `copy_` between any two devices, and reading one element.
#include <ATen/EmptyTensor.h>
#include <ATen/ExpandUtils.h>
#include <ATen/MemoryOverlap.h>
#include <ATen/ops/_to_copy_native.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/view_as_real.h>
#include <c10/core/DeviceGuard.h>

#include "generated/tensor/transfer.h"
#include "kernels/complex.h"
#include "kernels/copy.h"
#include "runtime/launch.h"
#include "runtime/transfer.h"
#include "torch/fallback.h"

namespace metalops::ops {
namespace {

bool same_bytes(const at::Tensor& a, const at::Tensor& b) {
  return a.dtype() == b.dtype() && a.is_non_overlapping_and_dense() && a.strides() == b.strides();
}

// One is on the CPU, and `same_bytes` holds.
void transfer(const at::Tensor& to, const at::Tensor& from, bool non_blocking = false) {
  const at::Tensor& ours = to.is_cpu() ? from : to;
  const c10::DeviceGuard guard(ours.device());
  if (to.is_cpu()) {
    download(to.mutable_data_ptr(), Region(ours).address, to.nbytes(), non_blocking);
  } else {
    upload(Region(ours).address, from.const_data_ptr(), to.nbytes());
  }
}

bool device_can_cast(const at::Tensor& tensor) {
  return shader_type(c10::toRealValueType(tensor.scalar_type()));
}

void copy_stored(const at::Tensor& to, const at::Tensor& from);

// The CPU's side converts the dtype, so that a device without float64 can exchange it.
void copy_across(const at::Tensor& to, const at::Tensor& from) {
  if (same_bytes(to, from)) return transfer(to, from);
  synchronize_downloads((to.is_cpu() ? to : from).const_data_ptr());
  const at::Tensor& ours = to.is_cpu() ? from : to;
  const at::Tensor dense = ours.is_non_overlapping_and_dense() ? ours : at::empty_like(ours);
  const at::Tensor host = at::empty_like(dense, dense.options().device(c10::kCPU));
  if (to.is_cpu()) {
    if (!dense.is_same(from)) copy_stored(dense, from);
    transfer(same_bytes(to, dense) ? to : host, dense);
    if (!same_bytes(to, dense)) to.copy_(host);
  } else {
    transfer(dense, same_bytes(from, dense) ? from : host.copy_(from));
    if (!dense.is_same(to)) copy_stored(to, dense);
  }
}

void copy_stored(const at::Tensor& to, const at::Tensor& from) {
  if (to.is_cpu() || from.is_cpu()) return copy_across(to, from);
  if (to.device() != from.device()) {
    to.copy_(from.cpu());
  } else if (to.dtype() == from.dtype() || (device_can_cast(to) && device_can_cast(from))) {
    const c10::DeviceGuard guard(to.device());
    copy_on_device(to, from);
  } else {
    note_fallback("aten::copy_");
    copy_across(to, from.cpu());
  }
}

}  // namespace

at::Tensor& copy_(at::Tensor& self, const at::Tensor& src, bool non_blocking) {
  TORCH_CHECK(self.defined() && src.defined(), "copy_(): expected defined tensors");
  if (src._is_zerotensor()) return self.zero_();
  if (self.is_same(src)) return self;
  at::assert_no_internal_overlap(self);
  at::assert_no_partial_overlap(self, src);
  const auto expanded = at::expand_inplace(self, src);
  if (self.numel() == 0) return self;

  const bool same_signs = self.is_neg() == src.is_neg() && self.is_conj() == src.is_conj();
  if (non_blocking && self.is_cpu() && same_signs && same_bytes(self, *expanded)) {
    transfer(self, *expanded, true);
    return self;
  }

  at::Tensor to = memory_of(self);
  copy_stored(to, memory_of(*expanded));
  const bool negate = self.is_neg() != src.is_neg();
  if (!self.is_complex()) {
    if (negate) to.neg_();
    return self;
  }
  if (negate) at::view_as_real(to).neg_();
  if (self.is_conj() != src.is_conj()) at::view_as_real(to).select(-1, 1).neg_();
  return self;
}

// On CUDA, `to("cpu", non_blocking=True)` holds garbage until a synchronisation, which programs forget. Here
// only a `copy_` into the program's own pinned tensor returns early.
at::Tensor to_copy(const at::Tensor& self, std::optional<at::ScalarType> dtype,
                   std::optional<at::Layout> layout, std::optional<at::Device> device,
                   std::optional<bool> pin_memory, bool non_blocking,
                   std::optional<at::MemoryFormat> format) {
  const at::Tensor copy = at::native::_to_copy(self, dtype, layout, device, pin_memory, non_blocking, format);
  if (non_blocking && copy.is_cpu() && copy.has_storage()) synchronize_downloads(copy.const_data_ptr());
  return copy;
}

at::Tensor _copy_from_and_resize(const at::Tensor& self, const at::Tensor& dst) {
  return dst.resize_(self.sizes()).copy_(self);
}

at::Scalar _local_scalar_dense(const at::Tensor& self) {
  TORCH_CHECK(self.numel() > 0, "_local_scalar_dense: Empty tensor not supported");
  const at::Tensor host = at::detail::empty_cpu({}, self.scalar_type());
  transfer(host, self);
  return host.item();
}

}  // namespace metalops::ops
