// The tiers of the matrix product: its multiplying loops, and what chooses between them and their tilings.
#pragma once

#include "kernels/gemm.h"

namespace metalops {

struct Tiling {
  int64_t m, n, k;
  int64_t grid_m = 1, workers = 256;  // threads, or subgroups in a tier with fragments
  int64_t stages = 1;
  double speed = 1;   // of a unit that is kept busy, against the tier's best; measured on an H200
  int64_t steps = 1;  // slices fetched at once
};

struct Tier;

struct GemmPlan {
  const Tier& tier;
  Tiling tiling;
  int64_t splits;     // of k
  size_t number = 0;  // of the tiling, in its tier
};

// All that the host knows of a tier. To add one, write its shader, and list it in `gemm_tiers`.
struct Tier {
  const char* name;
  const char* shader;
  // Whether it can compute the product, and whether it then should on this device.
  bool (*accepts)(const Gemm& gemm);
  bool (*suits)(const Gemm& gemm, const gpu::Properties& gpu);
  // Null if no tiling fits the device, but for those whose bits are set in `ruled_out`.
  std::optional<GemmPlan> (*plan)(const Gemm& gemm, const Tier& tier, uint32_t ruled_out);
  // Gives what the shader declares besides TileM and TileN, and returns the size of a group.
  int64_t (*define)(Launch& launch, const Gemm& gemm, const GemmPlan& plan);

  std::vector<Tiling> tilings = {};  // none: its `plan` makes one
  bool has_tile_for_each_thread = false;
  // Of the matrices that a subgroup multiplies, if it does.
  gpu::MatrixShape (*fragment)(const gpu::Properties& gpu) = nullptr;
  int64_t factor_bytes = 2;   // of such a matrix's elements
  bool stores_pairs = false;  // of sums, from its registers
  // For the estimate of time: what starting and storing a tile costs, in steps of k, and how many
  // multiply-adds take the time of one of the register tier's.
  int64_t tile_overhead = 0, speedup = 1;
};

// In order of preference. The last takes any product.
std::vector<Tier>& gemm_tiers();

// Adds up the partial sums of a split product.
extern const Tier kJoin;

// Whether the device has the threads, the registers and the shared memory for it.
bool fits(const Tier& tier, const Tiling& tiling, const gpu::Properties& gpu);

// Whether the device multiplies cooperative matrices of this dtype.
bool has_cooperative_matrices(c10::ScalarType dtype, const gpu::Properties& gpu);

inline int64_t tile_count(const Gemm& gemm, const Tiling& tiling) {
  return gemm.batches * ceil_div(gemm.m, tiling.m) * ceil_div(gemm.n, tiling.n);
}

}  // namespace metalops
