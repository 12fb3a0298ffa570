#include "runtime/launch.h"

#include <c10/util/Synchronized.h>

#include <bit>
#include <unordered_set>

#include "runtime/device.h"
#include "runtime/fast_tier.h"

namespace metalops {
namespace {

// Of each tensor: two packs.
constexpr double kLikelyBytesPerThread = 32;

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
  dtype = tensor.scalar_type();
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

int32_t Launch::checked_index(int64_t value) const {
  TORCH_CHECK(std::abs(value) <= kMaxIndex, "metalops: the ", short_name(key_.shader),
              " kernel indexes at most ", kMaxIndex, " elements, but this call needs ", std::abs(value));
  return static_cast<int32_t>(value);
}

Launch& Launch::note(Argument argument) {
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  TORCH_INTERNAL_ASSERT(count_ < std::size(arguments_));
  arguments_[count_++] = argument;
  const uint64_t type = static_cast<uint64_t>(argument.kind) | static_cast<uint64_t>(argument.dtype) << 8 |
                        uint64_t{argument.rank} << 16 | uint64_t{argument.operands} << 24;
  const uint64_t word = reinterpret_cast<uintptr_t>(argument.name) ^ std::rotl(type, 40);
  key_.signature = (std::rotl(key_.signature, 23) ^ word) * kOddMultiplier;
  return *this;
}

Launch& Launch::tensor(const char* name, const Region& region, bool writes) {
  if (checked_index(region.span)) accesses_.push_back(access_to(region, writes));
  return pass(name, writes ? Kind::Output : Kind::Input, region.address, region.dtype);
}

Launch& Launch::u32(const char* name, int64_t value) {
  TORCH_INTERNAL_ASSERT(value >= 0);
  return pass(name, Kind::UInt, checked_index(value));
}

Launch& Launch::i32(const char* name, int64_t value) {
  return pass(name, Kind::Int, checked_index(value));
}

Launch& Launch::scalar(const char* name, const c10::Scalar& value, c10::ScalarType dtype) {
  if (dtype != c10::kComplexDouble) return scalar_bits(name, value_bits(value, dtype), dtype);
  const c10::complex<double> parts = value.toComplexDouble();
  return scalar_bits(name, std::bit_cast<uint64_t>(parts.real()), dtype,
                     std::bit_cast<uint64_t>(parts.imag()));
}

Launch& Launch::scalar_bits(const char* name, uint64_t bits, c10::ScalarType dtype, uint64_t high_bits) {
  pass(name, Kind::Scalar, bits, dtype);
  return dtype == c10::kComplexDouble ? append(high_bits) : *this;
}

void Launch::append_divisor(int64_t value) {
  // n / d = (mulhi(n, m) + n) >> s, with s = ceil(log2 d) and m = floor(2^32 (2^s - d) / d) + 1.
  const uint64_t d = std::max<int64_t>(value, 1);
  const uint32_t shift = std::bit_width(d - 1);
  append(checked_index(d));
  append(static_cast<uint32_t>((((uint64_t{1} << shift) - d) << 32) / d + 1)).append(shift);
}

Launch& Launch::divisor(const char* name, int64_t value) {
  note({name, static_cast<uint16_t>(size_), Kind::Divisor, kNoDtype, 0, 0}).append_divisor(value);
  return *this;
}

Launch& Launch::indexer(const char* name, const Layout& layout) {
  checked_index(layout.numel());
  note({name, static_cast<uint16_t>(size_), Kind::Indexer, kNoDtype, static_cast<uint8_t>(layout.rank()),
        static_cast<uint8_t>(layout.operands)});
  static constexpr Layout::Dim kOneElement;
  for (int64_t d = 0; d < layout.rank(); ++d) {
    const Layout::Dim& dim = layout.dims.empty() ? kOneElement : layout.dims[d];
    append_divisor(dim.size);
    for (size_t i = 0; i < layout.operands; ++i) append(checked_index(dim.strides[i]));
  }
  return *this;
}

Launch& Launch::fault(const Fault* fault) {
  return pass("fault", Kind::Fault, fault ? device_.stream.fault_flag(*fault) : gpu::Address{0});
}

Launch& Launch::unused(const char* name, size_t bytes) {
  TORCH_INTERNAL_ASSERT(size_ + bytes <= kMaxArgumentBytes);
  std::memset(bytes_ + size_, 0xff, bytes);
  size_ += bytes;
  return note({name, static_cast<uint16_t>(size_), Kind::Unused, kNoDtype, 0, 0});
}

std::string Launch::exports(int64_t group_size) {
  key_.group_size = group_size;
  return device_.kernels.exports(key_);
}

const Kernel& Launch::compile(int64_t group_size) {
  if (kernel_) return *kernel_;
  key_.group_size = group_size;
  key_.checks_loops = device_.properties.loop_limit;
  key_.argument_bytes =
      round_up(size_, sizeof(gpu::Address)) + (key_.checks_loops ? KernelKey::kLoopCheckBytes : 0);
  // The portable kernel is compiled only once the fast one has failed. Until then, that stands in for it.
  if (const FastTier* tier = FastTier::current; tier && tier->is_at_portable_) return *tier->kernel_;
  return *(kernel_ = &device_.kernels.get(key_, {arguments_, count_}, at_once_));
}

uint64_t Launch::spills(int64_t group_size) {
  const Kernel& kernel = compile_at_once().compile(group_size).wait();
  return kernel.pipeline ? kernel.pipeline->spills : UINT32_MAX;
}

// A gather, or a strided view, may touch little of its tensor's span.
Cost Launch::cost(int64_t threads) const {
  Cost total = Cost::exactly(operations_);
  for (const Access& access : accesses_) {
    const double bytes = access.end - access.begin;
    total += Cost{std::min(bytes, kLikelyBytesPerThread * threads), bytes} * Cost::kPerByte;
  }
  return total;
}

void Launch::run(int64_t groups, int64_t group_size) {
  if (groups == 0) return;
  checked_index(groups + KernelKey::kGridWidth);
  const Kernel& kernel = compile(group_size);
  FastTier* const tier = FastTier::current;
  if (tier && !tier->kernel_) tier->kernel_ = &kernel;
  // Under a fast tier, the stream decides what a failure means.
  if (!tier && (at_once_ || kernel.is_ready)) kernel.require();
  kernel.has_run.store(true, std::memory_order_relaxed);
  if (key_.checks_loops) {
    const uint64_t check[] = {device_.stream.fault_flag(kernel.cut_short), 2};
    std::memcpy(bytes_ + key_.argument_bytes - sizeof(check), check, sizeof(check));
  }

  if (disjoint_writes) {
    const Access& whole = disjoint_writes->whole_;
    for (Access& access : accesses_) {
      if (access.writes && access.begin >= whole.begin && access.end <= whole.end)
        access.partition = disjoint_writes->partition_;
    }
  }
  const Dispatch command{kernel,
                         {bytes_, key_.argument_bytes},
                         accesses_,
                         static_cast<uint32_t>(groups),
                         cost(groups * group_size)};
  if (!tier || !tier->is_at_portable_)
    return device_.stream.dispatch(command, tier ? tier->kernel_ : nullptr);
  device_.stream.dispatch_if_failed(
      command,
      [&failed = kernel, &cache = device_.kernels, key = key_,
       arguments = std::vector(arguments_, arguments_ + count_)]() -> const Kernel& {
        FastTier::report(failed);
        const Kernel& portable = cache.get(key, arguments, /*at_once=*/true);
        portable.has_run = true;
        return portable;
      });
}

const char* intern(const std::string& text) {
  static auto* texts = new c10::Synchronized<std::unordered_set<std::string>>;
  return texts->withLock([&](auto& kept) { return kept.insert(text).first->c_str(); });
}

DisjointWrites::DisjointWrites(const at::TensorBase& output)
    : whole_(access_to(output, true)), outer_(std::exchange(disjoint_writes, this)) {
  static std::atomic<uint64_t> partitions = 0;
  partition_ = ++partitions;
}

DisjointWrites::~DisjointWrites() {
  disjoint_writes = outer_;
}

}  // namespace metalops
