// The speeds of the tilings on the current device, as `python -m torch_metalops tune` has measured them.
#pragma once

#include <map>

#include "kernels/gemm_tiers.h"

namespace metalops {

// By the tiling's name, and against its tier's best. One of 0 is never chosen.
using TilingSpeeds = std::map<std::string, double>;

// One for each of the tier's tilings: its own figure, if it has not been measured here.
c10::SmallVector<double, 16> tuned_speeds(const Tier& tier);

// The tilings between which a large product of this dtype chooses.
std::vector<std::string> candidate_tilings(c10::ScalarType dtype);

void use_tiling_speeds(const TilingSpeeds& speeds);
// For later processes too, until the driver changes. Returns the file, which may not have been writable.
std::string keep_tiling_speeds(const TilingSpeeds& speeds);

}  // namespace metalops
