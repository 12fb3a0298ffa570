// From a shader file and its definitions to a pipeline, compiling on first use.
#pragma once

#include <c10/util/SmallVector.h>

#include <mutex>
#include <unordered_map>

#include "gpu/gpu.h"
#include "runtime/disk_cache.h"

namespace metalops {

// One variant of a shader. Its strings are literals, compared by address so that a launch hashes no text.
struct KernelKey {
  struct Definition {
    enum class Kind { Constant, Flag, Type, Source } kind;
    const char* name;
    const char* text;
    int64_t value;

    bool operator==(const Definition&) const = default;
  };

  const char* shader;
  uint32_t group_size = 0;
  uint32_t argument_bytes = 0;
  bool portable = true;  // false if it uses a capability that Metal lacks
  c10::SmallVector<Definition, 24> definitions = {};

  bool operator==(const KernelKey&) const = default;
};

struct Kernel {
  std::string name;
  std::unique_ptr<gpu::Pipeline> pipeline;
};

class KernelCache {
 public:
  // Groups past the device's limit are folded into rows of this many.
  static constexpr uint32_t kGridWidth = 32768;
  // The group count and padding, which come before a kernel's own arguments.
  static constexpr uint32_t kHeaderBytes = 8;

  KernelCache(gpu::Device& gpu, const gpu::Properties& properties) : gpu_(gpu), properties_(properties) {}

  const Kernel& get(const KernelKey& key);

  // How many kernels were not found on disk.
  size_t compilations();
  // The MSL of each portable kernel first used since the last call, as (name, code).
  std::vector<std::pair<std::string, std::string>> emit_new_as_msl();

 private:
  struct Hash {
    size_t operator()(const KernelKey& key) const;
  };

  gpu::Device& gpu_;
  const gpu::Properties& properties_;
  std::mutex mutex_;
  std::unordered_map<KernelKey, const Kernel*, Hash> by_key_;
  // Equal literals in two files may have different addresses.
  std::unordered_map<std::string, Kernel> by_source_;
  std::vector<KernelKey> not_yet_msl_;
  DiskCache disk_;
};

}  // namespace metalops
