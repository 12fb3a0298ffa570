// The one way to run a kernel. docs/kernels.md explains it.
//
//   Launch("ops/tensor/scale")            // shaders/ops/tensor/scale.slang
//       .type("Element", x.scalar_type())  // given::Element
//       .write("output", y)                // the members of the shader's `struct Args`, in order
//       .read("input", x)
//       .u32("count", n)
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
#include "runtime/signature.h"

namespace metalops {

// The part of a tensor that one launch touches.
struct Region {
  // Raises unless the tensor is on the current device. An undefined or empty tensor is a null pointer.
  Region(const at::TensorBase& tensor);
  Region() = default;
  Region(gpu::Address address, int64_t span, c10::ScalarType dtype)
      : address(address), span(span), element_size(c10::elementSize(dtype)), dtype(dtype) {}

  gpu::Address address = 0;
  int64_t span = 0;  // elements from the first to the last
  int64_t element_size = 1;
  c10::ScalarType dtype = c10::ScalarType::Undefined;
};

class Launch {
 public:
  static constexpr int64_t kGroupSize = 256;
  static constexpr size_t kMaxArgumentBytes = 4096;
  // From this many turns, the threads of a group share a loop that one would otherwise run alone.
  static constexpr int64_t kMinSharedLoop = 1024;

  explicit Launch(const char* shader) : device_(device()), key_{shader} {}

  // Definitions, which the shader finds in the namespace `given`. Each set of them is compiled once, so none
  // may be a shape. Here and below, strings must be literals or live as long.
  Launch& constant(const char* name, int64_t value) {
    return define({Given::Constant, name, nullptr, value});
  }
  Launch& flag(const char* name, bool value) { return define({Given::Flag, name, nullptr, value}); }
  Launch& type(const char* name, const char* slang_type) {
    return define({Given::Type, name, slang_type, 0});
  }
  Launch& type(const char* name, c10::ScalarType dtype);
  // Adds another file under shaders/, such as one of several tiers.
  Launch& include(const char* file) { return define({Given::Include, nullptr, file, 0}); }
  // Adds generated code: the binding of a Functor, or a compiled kernel.
  Launch& source(const char* label, const char* slang) { return define({Given::Source, label, slang, 0}); }
  // Marks a variant that is chosen only where the device has a capability that Metal lacks.
  Launch& not_portable();

  // Arguments, each by its name in `struct Args`. "axis.size" is a member of `axis`, and an array's name is
  // repeated for each element. They are checked against the shader when a variant is first launched.

  // An `Input<Dtype>`.
  Launch& read(const char* name, const Region& region) { return tensor(name, region, false); }
  // An `Output<Dtype>`, which the kernel may read too.
  Launch& write(const char* name, const Region& region) { return tensor(name, region, true); }
  Launch& u32(const char* name, int64_t value);
  Launch& i32(const char* name, int64_t value);
  Launch& u64(const char* name, uint64_t value) { return pass(name, Kind::UInt64, value); }
  Launch& f32(const char* name, float value) { return pass(name, Kind::Float, value); }
  // A `Scalar<Dtype>`, from a number or from the bits of its Value.
  Launch& scalar(const char* name, const c10::Scalar& value, c10::ScalarType dtype);
  Launch& scalar_bits(const char* name, uint64_t bits, c10::ScalarType dtype, uint64_t high_bits = 0);
  // A `Divisor`.
  Launch& divisor(const char* name, int64_t value);
  // An `Indexer<layout.rank(), layout.operands>`.
  Launch& indexer(const char* name, const Layout& layout);
  // The `Fault fault`. Null is for a kernel that raises none.
  Launch& fault(const Fault* fault);
  // A struct, whose members `members(*this)` or `members.pass_to(*this)` passes.
  template <class Members>
  Launch& nested(const char* name, const Members& members) {
    note({name, 0, Kind::Enter, kNoDtype, 0, 0});
    if constexpr (std::is_invocable_v<Members, Launch&>) {
      members(*this);
    } else {
      members.pass_to(*this);
    }
    return note({"", 0, Kind::Leave, kNoDtype, 0, 0});
  }
  // Sets every bit in the rest of an array.
  Launch& unused(const char* name, size_t bytes);

  // The `export void` functions of this variant, which is not run. `Compiled::reflection` has their form.
  std::string exports(int64_t group_size);

  // The float32 operations of the whole launch, or what takes as long. A kernel that does much more than move
  // its tensors must say so, or the stream cannot keep its submissions short.
  Launch& operations(double count) {
    operations_ = count;
    return *this;
  }

  // A new variant is otherwise compiled while the host goes on, and a failure waits for a synchronisation.
  Launch& compile_at_once() {
    at_once_ = true;
    return *this;
  }
  // Compiles the variant, and gives what the driver says that it spills: a great many if it failed.
  uint64_t spills(int64_t group_size);

  // With no groups, nothing is compiled or run.
  void run(int64_t groups, int64_t group_size = kGroupSize);
  void run_threads(int64_t threads) { run(ceil_div(threads, kGroupSize)); }

 private:
  using Given = KernelKey::Definition::Kind;
  using Kind = Argument::Kind;
  static constexpr c10::ScalarType kNoDtype = c10::ScalarType::Undefined;

  Launch& define(const KernelKey::Definition& definition) {
    key_.definitions.push_back(definition);
    return *this;
  }

  template <class T>
  Launch& append(T value) {
    TORCH_INTERNAL_ASSERT(size_ + sizeof(T) <= kMaxArgumentBytes);
    std::memcpy(bytes_ + size_, &value, sizeof(T));
    size_ += sizeof(T);
    return *this;
  }

  template <class T>
  Launch& pass(const char* name, Kind kind, T value, c10::ScalarType dtype = kNoDtype) {
    size_ = round_up(size_, sizeof(T));
    return note({name, static_cast<uint16_t>(size_), kind, dtype, 0, 0}).append(value);
  }

  const Kernel& compile(int64_t group_size);
  Cost cost(int64_t threads) const;
  // By value: copying it from memory that was just written in pieces stalls the processor.
  Launch& note(Argument argument);
  Launch& tensor(const char* name, const Region& region, bool writes);
  void append_divisor(int64_t value);
  int32_t checked_index(int64_t value) const;

  Device& device_;
  KernelKey key_;
  c10::SmallVector<Access, 8> accesses_;
  double operations_ = 0;
  bool at_once_ = false;
  const Kernel* kernel_ = nullptr;
  size_t size_ = KernelKey::kHeaderBytes, count_ = 0;
  std::byte bytes_[kMaxArgumentBytes + KernelKey::kLoopCheckBytes];
  Argument arguments_[kMaxArgumentBytes / 4];
};

// A copy that lives for good, as a launch's strings must.
const char* intern(const std::string& text);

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
  uint64_t partition_;
  DisjointWrites* outer_;
};

}  // namespace metalops
