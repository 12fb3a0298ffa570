#include "testing/kernels.h"

#include <pybind11/stl.h>
#include <torch/csrc/Exceptions.h>

#include <cstdlib>
#include <unordered_set>

#include "gpu/metal/msl.h"
#include "kernels/gemm_tiers.h"
#include "runtime/device.h"
#include "runtime/fast_tier.h"

namespace metalops {
namespace {

constexpr CompileTarget kMetal{gpu::Target::Msl, gpu::metal::kSubgroupSize, true, true, true, false};
constexpr char kEmulatedFragments[] = "testing/emulated_fragments";

// The launches since `watch_kernels`.
struct Log {
  std::mutex mutex;
  std::unordered_set<KernelKey, KernelKey::Hash> seen;
  std::unordered_set<std::string> sources;
  std::vector<KernelKey> not_yet_msl;
  size_t not_portable_uses = 0;
  KernelKey last{""};
  DiskCache disk;
};

Log& launches() {
  static auto* log = new Log;
  return *log;
}

void note(const KernelKey& key) {
  Log& log = launches();
  const std::lock_guard lock(log.mutex);
  log.last = key;
  if (std::ranges::any_of(key.definitions, [](const auto& d) { return d.text == kEmulatedFragments; }))
    return;
  log.not_portable_uses += !key.portable;
  if (key.portable && log.seen.insert(key).second && log.sources.insert(source_of(key, 0)).second)
    log.not_yet_msl.push_back(key);
}

// Each portable kernel first used on a Vulkan device since the last call, as (name, MSL, SPIR-V).
std::vector<std::tuple<std::string, std::string, std::vector<uint32_t>>> emit_new_as_msl() {
  Log& log = launches();
  const std::lock_guard lock(log.mutex);
  const gpu::Properties& gpu = properties();
  decltype(emit_new_as_msl()) emitted;
  for (KernelKey key : std::exchange(log.not_yet_msl, {})) {
    if (gpu.target != gpu::Target::Spirv) break;
    Compiled spirv;
    try {
      spirv = log.disk.get(source_of(key, gpu.max_argument_bytes), CompileTarget::of(gpu, key.group_size),
                           Product::Kernel);
    } catch (const c10::Error&) {
      continue;  // its launch has raised the same error
    }
    key.checks_loops = false;
    key.argument_bytes -= gpu.loop_limit ? KernelKey::kLoopCheckBytes : 0;
    const Compiled msl = log.disk.get(source_of(key, gpu::metal::kArgumentBytes), kMetal, Product::Kernel);
    TORCH_CHECK(msl.reflection == spirv.reflection, "On Metal, ", name_of(key), " would be checked against\n",
                msl.reflection, "and not\n", spirv.reflection);
    std::vector<uint32_t> words(spirv.code.size() / 4);
    std::memcpy(words.data(), spirv.code.data(), words.size() * 4);
    emitted.emplace_back(name_of(key), gpu::metal::strict_msl(msl.code), std::move(words));
  }
  return emitted;
}

const std::vector<Tier>& usual_tiers() {
  static const std::vector<Tier> kTiers = gemm_tiers();
  return kTiers;
}

// Each tier's name, and its tilings' m and n.
std::vector<std::pair<std::string, std::vector<std::pair<int64_t, int64_t>>>> matmul_tiers() {
  decltype(matmul_tiers()) listed;
  for (const Tier& tier : usual_tiers()) {
    auto& tilings = listed.emplace_back(tier.name, decltype(listed)::value_type::second_type{}).second;
    for (const Tiling& tiling : tier.tilings) tilings.emplace_back(tiling.m, tiling.n);
  }
  return listed;
}

// From now on, the named tier takes every product that it can compute, with the tiling of this number. Where
// the device has no such subgroup matrices, they are emulated. False if the tiling doesn't fit the device.
// Any other name restores the usual choice.
bool force_matmul_tier(const std::string& name, size_t tiling) {
  const std::vector<Tier>& usual = usual_tiers();
  gemm_tiers() = usual;
  const auto found = std::ranges::find_if(usual, [&](const Tier& tier) { return tier.name == name; });
  if (found == usual.end()) return false;
  Tier forced = *found;
  if (!forced.tilings.empty()) forced.tilings = {Tiling(forced.tilings.at(tiling))};
  const Gemm large{forced.factor_bytes == 1 ? c10::kChar : c10::kBFloat16, 1, 1024, 1024, 1024};
  // The 8 x 8 tier has its own emulation.
  if (forced.fragment && name != "simdgroup" && !forced.suits(large, properties()))
    forced.shader = kEmulatedFragments;
  forced.suits = [](const Gemm&, const gpu::Properties&) { return true; };
  gemm_tiers().insert(gemm_tiers().begin(), forced);
  return forced.plan(large, forced, 0).has_value();
}

}  // namespace

void bind_kernel_testing(pybind11::module_& testing) {
  // A variable, so that it reaches the processes that a test starts.
  const char* strict = std::getenv("_METALOPS_STRICT_TIERS");
  FastTier::is_strict = strict && *strict == '1';
  testing.def("watch_kernels", [] { KernelCache::observer = note; });
  testing.def("last_kernel", [] {
    const std::lock_guard lock(launches().mutex);
    return name_of(launches().last);
  });
  testing.def("not_portable_uses", [] {
    const std::lock_guard lock(launches().mutex);
    return launches().not_portable_uses;
  });
  testing.def("emit_new_as_msl", torch::wrap_pybind_function_no_gil(emit_new_as_msl));
  testing.def("matmul_tiers", matmul_tiers);
  testing.def("force_matmul_tier", torch::wrap_pybind_function(force_matmul_tier));
}

}  // namespace metalops
