// The entry point of every kernel. The runtime puts the variant's definitions in the namespace `given`, then includes
// this and a shader file, which must declare
//
//   struct Args { ... }                  what the Launch passes, under the same names and in the same order
//   void kernel(uint group, uint lane)   lane < GroupSize
//
// and reads its arguments from `args`. COMPLEX is defined if a given dtype is complex.

static const uint GroupSize = given::GroupSize;
static const uint GridWidth = given::GridWidth;

struct ArgumentBlock {
  uint firstGroup;  // a dear launch runs in pieces
  uint endGroup;
  Args values;
#if CHECKS_LOOPS
  uint64_t loopFault;
  uint two;  // which the driver's compiler cannot know
#endif
};

#if ARGUMENTS_IN_MEMORY
struct ArgumentPointer {
  ArgumentBlock* block;
};
[[vk::push_constant]] ConstantBuffer<ArgumentPointer> pushed;
#define ARGUMENT_BLOCK (*pushed.block)
#else
[[vk::push_constant]] ConstantBuffer<ArgumentBlock> pushed;
#define ARGUMENT_BLOCK pushed
#endif
#define args (ARGUMENT_BLOCK.values)

// Kernels take SUBGROUP_SIZE neighbouring lanes for a subgroup. Vulkan doesn't promise that of its threads' numbers.
uint laneOf(uint thread) {
  if (GroupSize % SUBGROUP_SIZE != 0) return thread;
  __target_switch {
  case spirv:
    let subgroup = spirv_asm {
      OpCapability GroupNonUniform;
      result:$$uint = OpLoad builtin(SubgroupId:uint)
    };
    return subgroup * SUBGROUP_SIZE + WaveGetLaneIndex();
  default:
    return thread;
  }
}

[shader("compute")]
[numthreads(GroupSize, 1, 1)]
void run(uint3 id: SV_GroupID, uint3 thread: SV_GroupThreadID) {
  let group = ARGUMENT_BLOCK.firstGroup + id.y * GridWidth + id.x;
  if (group < ARGUMENT_BLOCK.endGroup) kernel(group, laneOf(thread.x));
#if CHECKS_LOOPS
  // Once a thread has used up the turns that the driver allows, every loop ends after its first.
  uint turns = 0;
  for (var left = ARGUMENT_BLOCK.two; left != 0; left >>= 1) turns++;
  if (turns != 2) *(uint*)ARGUMENT_BLOCK.loopFault = 1;
#endif
}
