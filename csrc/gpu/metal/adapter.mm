#include "gpu/metal/adapter.h"

#include <algorithm>

#include "gpu/metal/backend.h"
#include "gpu/metal/cores.h"
#include "gpu/metal/msl.h"

namespace metalops::gpu::metal {

MetalAdapter::MetalAdapter(MTL::Device* gpu) : device(NS::RetainPtr(gpu)) {
  Properties& p = properties;
  p.name = text(gpu->name());
  p.driver = "Metal, macOS " + text(NS::ProcessInfo::processInfo()->operatingSystemVersionString());
  p.kind = Kind::Integrated;
  p.target = Target::Msl;
  // Every buffer is resident for every command buffer, which fails if that is much more than this.
  p.total_memory = gpu->recommendedMaxWorkingSetSize();
  p.max_allocation = std::min<uint64_t>(gpu->maxBufferLength(), p.total_memory);
  p.shared_memory = gpu->maxThreadgroupMemoryLength();
  p.max_argument_bytes = kArgumentBytes;
  p.max_group_size = gpu->maxThreadsPerThreadgroup().width;
  p.max_groups = UINT32_MAX / p.max_group_size;  // a thread's position has 32 bits
  p.subgroup_size = kSubgroupSize;
  p.compute_units = count_cores().value_or(8);  // as in the smallest chips
  p.ieee_division = true;
  p.atomic_float32 = true;
  p.matrix_8x8 = true;
}

std::unique_ptr<MetalPipeline> MetalAdapter::create_pipeline(std::string_view code,
                                                             uint32_t group_size) const {
  const Pool pool;
  const auto options = NS::TransferPtr(MTL::CompileOptions::alloc()->init());
  options->setLanguageVersion(MTL::LanguageVersion3_2);
  options->setMathMode(MTL::MathModeSafe);
  options->setMathFloatingPointFunctions(MTL::MathFloatingPointFunctionsPrecise);
  NS::String* source = NS::String::string(strict_msl(code).c_str(), NS::UTF8StringEncoding);
  NS::Error* error = nullptr;  // also set when there are only warnings
  const auto library = created(device->newLibrary(source, options.get(), &error), "compile a kernel", error);
  NS::String* name = NS::String::string("run", NS::UTF8StringEncoding);
  const auto function = created(library->newFunction(name), "find a kernel's entry point");

  const auto descriptor = NS::TransferPtr(MTL::ComputePipelineDescriptor::alloc()->init());
  descriptor->setComputeFunction(function.get());
  // Otherwise the compiler may use so many registers that a whole group doesn't fit.
  descriptor->setMaxTotalThreadsPerThreadgroup(group_size);
  descriptor->setThreadGroupSizeIsMultipleOfThreadExecutionWidth(group_size % kSubgroupSize == 0);
  auto pipeline = std::make_unique<MetalPipeline>();
  error = nullptr;
  pipeline->state =
      created(device->newComputePipelineState(descriptor.get(), MTL::PipelineOptionNone, nullptr, &error),
              "create a pipeline", error);
  pipeline->group_size = group_size;
  // Neither mistake would be reported by a dispatch: the answers would just be wrong.
  if (pipeline->state->maxTotalThreadsPerThreadgroup() < group_size ||
      pipeline->state->threadExecutionWidth() != kSubgroupSize) {
    throw Error("metalops: " + properties.name + " cannot run a kernel in groups of " +
                std::to_string(group_size) + " and subgroups of " + std::to_string(kSubgroupSize));
  }
  return pipeline;
}

std::vector<std::unique_ptr<Adapter>> find_adapters() {
  const Pool pool;
  std::vector<std::unique_ptr<Adapter>> adapters;
  std::string cause = "Metal lists no device";
  // Unlike the default device, this list is there for a program that isn't linked to Core Graphics.
  const auto all = NS::TransferPtr(MTL::CopyAllDevices());
  for (NS::UInteger i = 0; all && i < all->count(); ++i) {
    auto* gpu = all->object<MTL::Device>(i);
    // Apple7 is the M1: it brings simdgroup_matrix, float atomics and subgroup reductions.
    if (gpu->supportsFamily(MTL::GPUFamilyApple7) && gpu->supportsFamily(MTL::GPUFamilyMetal3)) {
      adapters.push_back(std::make_unique<MetalAdapter>(gpu));
    } else {
      cause = text(gpu->name()) + " lacks Metal 3 or the Apple7 family's features";
    }
  }
  if (adapters.empty()) {
    throw Error("no usable Metal device was found (" + cause +
                "). It takes a Mac with an M1 or later, outside a virtual machine.");
  }
  return adapters;
}

}  // namespace metalops::gpu::metal
