// The one way to run a kernel.
//
//   Launch("scale")                    // shaders/scale.slang
//       .type("Element", x.scalar_type())
//       .write(y).read(x).u32(n)       // the members of the shader's `struct Args`, in order
//       .run_threads(n);
#pragma once

#include <ATen/core/TensorBase.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "runtime/command.h"
#include "runtime/dtype.h"
#include "runtime/layout.h"
#include "runtime/registry.h"

namespace metalops {

// The part of a tensor that one launch touches.
struct Region {
  // Raises unless the tensor is on the current device. An undefined or empty tensor is a null pointer.
  Region(const at::TensorBase& tensor);
  Region(gpu::Address address, int64_t span, int64_t element_size)
      : address(address), span(span), element_size(element_size) {}

  gpu::Address address = 0;
  int64_t span = 0;  // elements from the first to the last
  int64_t element_size = 1;
};

class Launch {
 public:
  static constexpr int64_t kGroupSize = 256;
  static constexpr size_t kMaxArgumentBytes = 4096;

  explicit Launch(const char* shader) : device_(device()), key_{shader} {}

  // Definitions, which the shader sees as global names. Each set of them is compiled once, so none may be a
  // shape. Strings must be literals or live as long.
  Launch& constant(const char* name, int64_t value) { return define({Kind::Constant, name, nullptr, value}); }
  Launch& flag(const char* name, bool value) { return define({Kind::Flag, name, nullptr, value}); }
  Launch& type(const char* name, const char* slang_type) { return define({Kind::Type, name, slang_type, 0}); }
  Launch& type(const char* name, c10::ScalarType dtype);
  Launch& source(const char* label, const char* slang) { return define({Kind::Source, label, slang, 0}); }
  // Marks a variant that is chosen only where the device has a capability that Metal lacks.
  Launch& not_portable();

  // Arguments. A tensor is a `Memory<Dtype>`; one that is read and written is passed to `write`.
  Launch& read(const Region& region) { return touch(region, false).u64(region.address); }
  Launch& write(const Region& region) { return touch(region, true).u64(region.address); }
  Launch& u32(int64_t value);
  Launch& i32(int64_t value);
  Launch& u64(uint64_t value) { return append(value); }
  Launch& f32(float value) { return append(value); }
  // A `Scalar<Dtype>`.
  Launch& scalar(const c10::Scalar& value, c10::ScalarType dtype) { return u64(value_bits(value, dtype)); }
  // A `Divisor`.
  Launch& divisor(int64_t value);
  // An `Indexer<layout.rank(), layout.operands>`.
  Launch& indexer(const Layout& layout);
  // A `Fault`.
  Launch& fault(const Fault& fault);

  // With no groups, nothing is compiled or run.
  void run(int64_t groups, int64_t group_size = kGroupSize);
  void run_threads(int64_t threads) { run(ceil_div(threads, kGroupSize)); }

 private:
  using Kind = KernelKey::Definition::Kind;

  Launch& define(const KernelKey::Definition& definition) {
    key_.definitions.push_back(definition);
    return *this;
  }

  template <class T>
  Launch& append(T value) {
    size_ = round_up(size_, sizeof(T));
    TORCH_INTERNAL_ASSERT(size_ + sizeof(T) <= kMaxArgumentBytes);
    std::memcpy(arguments_ + size_, &value, sizeof(T));
    size_ += sizeof(T);
    return *this;
  }

  Launch& touch(const Region& region, bool writes);
  void check_index(int64_t magnitude) const;

  Device& device_;
  KernelKey key_;
  c10::SmallVector<Access, 8> accesses_;
  size_t size_ = KernelKey::kHeaderBytes;
  std::byte arguments_[kMaxArgumentBytes];
};

// While it lives, the launches on this thread promise to write disjoint elements of `output` and not to read
// them. They may then overlap, although their byte ranges interleave.
class DisjointWrites {
 public:
  explicit DisjointWrites(const at::TensorBase& output);
  DisjointWrites(const DisjointWrites&) = delete;
  ~DisjointWrites();

 private:
  friend class Launch;

  Access whole_;
  uint64_t team_;
  DisjointWrites* outer_;
};

}  // namespace metalops
