// How the interfaces that a device implements differ between releases.
#pragma once

#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/version.h>

#if TORCH_VERSION_MINOR >= 12
#define METALOPS_HAS_ACCELERATOR_GRAPH
#define METALOPS_OVERRIDE_SINCE_2_12 override
#else
#define METALOPS_OVERRIDE_SINCE_2_12
#endif

#if TORCH_VERSION_MINOR >= 16
#define METALOPS_OVERRIDE_SINCE_2_16 override
#else
#define METALOPS_OVERRIDE_SINCE_2_16
#endif

namespace metalops::compat {

inline bool is_timed(c10::EventFlag flag) {
#if TORCH_VERSION_MINOR >= 16
  return flag & c10::EventFlag::TIMING;
#else
  return flag == c10::EventFlag::BACKEND_DEFAULT;
#endif
}

}  // namespace metalops::compat
