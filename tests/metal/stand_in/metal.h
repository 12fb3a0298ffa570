// What the stand-in's device, queue and threads know of each other.
#pragma once

#include <vector>

#include "lane.h"
#include "objects.h"

namespace stand_in {

constexpr Word kSubgroupSize = 32, kMaxGroupSize = 1024;

struct PipelineState : Object {
  PipelineState() : Object("MTLComputePipelineState") {}
  Answer receive(const Message& message) override;

  void (*enter)(const Lane*) = nullptr;
  Word argument_bytes = 0;
  Word max_group_size = 0;
  bool whole_subgroups = false;
};

struct Dispatch {
  Held<PipelineState> pipeline;
  std::vector<char> arguments;
  Size groups, group_size;
};

// Runs it to its end, on this thread.
void run(const Dispatch& dispatch);

struct ResidencySet : Object {
  ResidencySet() : Object("MTLResidencySet") {}
  // Its buffers become resident, and so do those that are committed later.
  virtual void attach() = 0;

  // Since the last buffer came. Metal doesn't insist on it, but the back end means to.
  bool is_requested = true;
};

Object* new_queue();
Object* new_fence();

}  // namespace stand_in
