// How the CPU's ops differ between releases. Which ops and dtypes a release has is in the manifest.
#pragma once

#include <c10/util/Float8_e4m3fn.h>
#include <torch/version.h>

namespace metalops::compat {

// An integer bound beyond the dtype's range clamps nothing. Before, it wrapped round or was refused.
constexpr bool kClampSaturatesBounds = TORCH_VERSION_MINOR >= 15;
constexpr bool kGridSampleHasCubicVolumes = TORCH_VERSION_MINOR >= 15;
// Before, it computed integers in float64.
constexpr bool kSmoothL1BackwardDividesIntegers = TORCH_VERSION_MINOR >= 16;
// A ValueError, for an input of the wrong shape. Before, it was a RuntimeError.
constexpr bool kAdaptiveAvgPoolRaisesValueError = TORCH_VERSION_MINOR >= 16;

// Otherwise an overflow gives NaN.
inline bool float8_e4m3fn_saturates() {
  return !c10::Float8_e4m3fn(1e9f).isnan();
}

}  // namespace metalops::compat
