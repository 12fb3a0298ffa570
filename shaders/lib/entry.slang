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
  uint groups;
  uint padding;
  Args values;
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

[shader("compute")]
[numthreads(GroupSize, 1, 1)]
void run(uint3 id: SV_GroupID, uint3 lane: SV_GroupThreadID) {
  let group = id.y * GridWidth + id.x;
  if (group < ARGUMENT_BLOCK.groups) kernel(group, lane.x);
}
