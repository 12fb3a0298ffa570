// From a shader file and its definitions to a pipeline, compiling on first use.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "gpu/gpu.h"
#include "runtime/disk_cache.h"
#include "runtime/kernel.h"
#include "runtime/signature.h"

namespace metalops {

class KernelCache {
 public:
  KernelCache(gpu::Device& gpu, const gpu::Properties& properties) : gpu_(gpu), properties_(properties) {}

  // Checks the arguments the first time that it sees the key. A pool of threads compiles a new variant, or
  // this thread does `at_once`.
  const Kernel& get(const KernelKey& key, std::span<const Argument> arguments, bool at_once);

  // The `export void` functions of a variant. `Compiled::reflection` has their form.
  std::string exports(const KernelKey& key);

  // Every variant so far, once it is compiled. They live as long as the cache.
  std::vector<const Kernel*> kernels();

  // How many kernels were not found on disk.
  size_t compilations();

  // Unless null, it is called with the key of every launch on any device.
  static inline std::atomic<void (*)(const KernelKey&)> observer = nullptr;

 private:
  void build(Kernel& kernel, const KernelKey& key, const std::string& source,
             std::optional<std::span<const Argument>> to_check);
  std::unique_ptr<gpu::Pipeline> create_pipeline(const std::string& code, uint32_t group_size);
  const Fault& loop_fault(const char* shader);

  gpu::Device& gpu_;
  const gpu::Properties& properties_;
  std::mutex mutex_;
  std::unordered_map<KernelKey, const Kernel*, KernelKey::Hash> by_key_;
  // Equal literals in two files may have different addresses.
  std::unordered_map<std::string, Kernel> by_source_;
  std::unordered_map<std::string, Fault> loop_faults_;  // by message
  DiskCache disk_;
};

// The definitions, then the shader file, inside the entry point that lib/entry.slang gives every kernel.
std::string source_of(const KernelKey& key, uint32_t max_argument_bytes);

// What the profiler shows: the shader's short name, and the definitions.
std::string name_of(const KernelKey& key);
// A shader's path without its first folder.
std::string_view short_name(std::string_view shader);

}  // namespace metalops
