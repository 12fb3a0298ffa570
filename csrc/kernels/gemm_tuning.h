// The speeds of the tilings on the current device, as `python -m torch_metalops tune` has measured them.
#pragma once

#include <map>

#include "kernels/gemm_tiers.h"

namespace metalops {

// By the tiling's name, and against its tier's best. One of 0 is never chosen.
using TilingSpeeds = std::map<std::string, double>;

// The tiling's own figure, if it has not been measured here.
double tuned_speed(const Tier& tier, const Tiling& tiling);

// The tilings between which a large product of this dtype chooses.
std::vector<std::string> candidate_tilings(c10::ScalarType dtype);

void use_tiling_speeds(const TilingSpeeds& speeds);
// For later processes too, until the driver changes. Returns the file, which may not have been writable.
std::string keep_tiling_speeds(const TilingSpeeds& speeds);

}  // namespace metalops
