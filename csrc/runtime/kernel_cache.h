// From a shader file and its definitions to a pipeline, compiling on first use.
#pragma once

#include <mutex>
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
