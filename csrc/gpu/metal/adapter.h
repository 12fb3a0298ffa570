// An Apple GPU: what it can do, and the pipelines for it.
#pragma once

#include "gpu/metal/api.h"

namespace metalops::gpu::metal {

struct MetalPipeline final : Pipeline {
  Owned<MTL::ComputePipelineState> state;
  uint32_t group_size = 0;
};

class MetalAdapter final : public Adapter {
 public:
  explicit MetalAdapter(MTL::Device* gpu);

  std::unique_ptr<Device> open() const override;
  std::unique_ptr<MetalPipeline> create_pipeline(std::string_view code, uint32_t group_size) const;

  const Owned<MTL::Device> device;
};

}  // namespace metalops::gpu::metal
