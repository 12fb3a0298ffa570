#include "runtime/launch.h"

#include <bit>

#include "runtime/device.h"

namespace metalops {
namespace {

thread_local DisjointWrites* disjoint_writes = nullptr;

Access access_to(const Region& region, bool writes) {
  return {region.address, region.address + region.span * region.element_size, writes};
}

}  // namespace

Region::Region(const at::TensorBase& tensor) {
  if (!tensor.defined()) return;
  const c10::Device current(c10::kPrivateUse1, current_device_index());
  TORCH_CHECK(tensor.device() == current,
              "Expected all tensors to be on the same device, but found at least ", "two devices, ", current,
              " and ", tensor.device(), "!");
  if (tensor.numel() == 0) return;
  address = reinterpret_cast<gpu::Address>(tensor.const_data_ptr());
  element_size = tensor.element_size();
  span = 1;
  for (int64_t d = 0; d < tensor.dim(); ++d) span += (tensor.sizes()[d] - 1) * tensor.strides()[d];
  const size_t needed = (tensor.storage_offset() + span) * element_size;
  TORCH_CHECK(needed <= tensor.storage().nbytes(), "metalops: a tensor needs ", needed,
              " bytes of storage, but its storage has ", tensor.storage().nbytes());
}

Launch& Launch::type(const char* name, c10::ScalarType dtype) {
  TORCH_CHECK_NOT_IMPLEMENTED(shader_type(dtype), "metalops cannot compute in ", dtype);
  if (dtype == c10::kComplexFloat)
    source("complex", "#undef COMPLEX\n#define COMPLEX\nimport lib.complex64;");
  if (dtype == c10::kComplexDouble)
    source("complex", "#undef COMPLEX\n#define COMPLEX\nimport lib.complex128;");
  if (dtype == c10::kDouble || dtype == c10::kComplexDouble) {
    // Not a TypeError, which `*` and the other operators would replace with one of their own.
    TORCH_CHECK_NOT_IMPLEMENTED(device_.properties.float64, device_.properties.name,
                                " has no float64; use float32");
    not_portable();
  }
  return type(name, shader_type(dtype));
}

Launch& Launch::not_portable() {
  key_.portable = false;
  return *this;
}

void Launch::check_index(int64_t magnitude) const {
  TORCH_CHECK(magnitude <= kMaxIndex, "metalops: the ", key_.shader, " kernel indexes at most ", kMaxIndex,
              " elements, but this call needs ", magnitude);
}

Launch& Launch::touch(const Region& region, bool writes) {
  check_index(region.span);
  if (region.span) accesses_.push_back(access_to(region, writes));
  return *this;
}

Launch& Launch::u32(int64_t value) {
  TORCH_INTERNAL_ASSERT(value >= 0);
  return i32(value);
}

Launch& Launch::i32(int64_t value) {
  check_index(std::abs(value));
  return append(static_cast<int32_t>(value));
}

Launch& Launch::divisor(int64_t value) {
  // n / d = (mulhi(n, m) + n) >> s, with s = ceil(log2 d) and m = floor(2^32 (2^s - d) / d) + 1.
  const uint64_t d = std::max<int64_t>(value, 1);
  const uint32_t shift = std::bit_width(d - 1);
  return u32(d).append(static_cast<uint32_t>((((uint64_t{1} << shift) - d) << 32) / d + 1)).append(shift);
}

Launch& Launch::indexer(const Layout& layout) {
  check_index(layout.numel());
  static constexpr Layout::Dim kOneElement;
  for (int64_t d = 0; d < layout.rank(); ++d) {
    const Layout::Dim& dim = layout.dims.empty() ? kOneElement : layout.dims[d];
    divisor(dim.size);
    for (size_t i = 0; i < layout.operands; ++i) i32(dim.strides[i]);
  }
  return *this;
}

Launch& Launch::fault(const Fault& fault) {
  return u64(device_.stream.fault_flag(fault));
}

void Launch::run(int64_t groups, int64_t group_size) {
  if (groups == 0) return;
  constexpr int64_t kWidth = KernelKey::kGridWidth;
  check_index(groups + kWidth);
  const uint64_t header = groups;
  std::memcpy(arguments_, &header, sizeof(header));
  key_.group_size = group_size;
  key_.argument_bytes = round_up(size_, 8);
  const Kernel& kernel = device_.kernels.get(key_);

  if (disjoint_writes) {
    const Access& whole = disjoint_writes->whole_;
    for (Access& access : accesses_) {
      if (access.writes && access.begin >= whole.begin && access.end <= whole.end)
        access.team = disjoint_writes->team_;
    }
  }
  const gpu::Grid grid = groups <= device_.properties.max_groups
                             ? gpu::Grid{static_cast<uint32_t>(groups), 1}
                             : gpu::Grid{kWidth, static_cast<uint32_t>(ceil_div(groups, kWidth))};
  device_.stream.dispatch(
      {*kernel.pipeline, kernel.name, {arguments_, key_.argument_bytes}, accesses_, grid});
}

DisjointWrites::DisjointWrites(const at::TensorBase& output)
    : whole_(access_to(output, true)), outer_(std::exchange(disjoint_writes, this)) {
  static std::atomic<uint64_t> teams = 0;
  team_ = ++teams;
}

DisjointWrites::~DisjointWrites() {
  disjoint_writes = outer_;
}

}  // namespace metalops
