// The entry point of every kernel. The runtime includes this, the variant's definitions and a shader file,
// which must declare
//
//   struct Args { ... }                  pointers, 32- and 64-bit scalars, and arrays and structs of them
//   void kernel(uint group, uint lane)   lane < GroupSize
//
// and reads its arguments from `args`.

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
  static_assert((sizeof(ArgumentBlock) + 7) / 8 * 8 == ArgumentBytes, "the launch's arguments don't match struct Args");
  let group = id.y * GridWidth + id.x;
  if (group < ARGUMENT_BLOCK.groups) kernel(group, lane.x);
}
