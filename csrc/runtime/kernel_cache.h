// From a shader file and its definitions to a pipeline, compiling on first use.
#pragma once

#include <mutex>
#include <tuple>
#include <unordered_map>

#include "gpu/gpu.h"
#include "runtime/command.h"
#include "runtime/disk_cache.h"

namespace metalops {

struct Kernel {
  std::string name;
  std::unique_ptr<gpu::Pipeline> pipeline;
};

class KernelCache {
 public:
  KernelCache(gpu::Device& gpu, const gpu::Properties& properties) : gpu_(gpu), properties_(properties) {}

  const Kernel& get(const KernelKey& key);

  // How many kernels were not found on disk.
  size_t compilations();
  // How often a kernel was asked for that needs what Metal lacks.
  size_t not_portable_uses();
  // Each portable kernel first used on a Vulkan device since the last call, as (name, MSL, SPIR-V).
  std::vector<std::tuple<std::string, std::string, std::vector<uint32_t>>> emit_new_as_msl();

 private:
  struct Hash {
    size_t operator()(const KernelKey& key) const;
  };

  CompileTarget target() const;

  gpu::Device& gpu_;
  const gpu::Properties& properties_;
  std::mutex mutex_;
  std::unordered_map<KernelKey, const Kernel*, Hash> by_key_;
  // Equal literals in two files may have different addresses.
  std::unordered_map<std::string, Kernel> by_source_;
  std::vector<KernelKey> not_yet_msl_;
  size_t not_portable_uses_ = 0;
  DiskCache disk_;
};

}  // namespace metalops
