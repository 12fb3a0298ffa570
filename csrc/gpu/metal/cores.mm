#include "gpu/metal/cores.h"

#include <CoreFoundation/CoreFoundation.h>
#include <IOKit/IOKitLib.h>

namespace metalops::gpu::metal {

// A Mac has one such GPU. Apple documents neither name, and PyTorch's MPS reads the same two.
std::optional<uint32_t> count_cores() {
  const io_service_t driver =
      IOServiceGetMatchingService(kIOMainPortDefault, IOServiceMatching("AGXAccelerator"));
  if (!driver) return std::nullopt;
  const CFTypeRef property = IORegistryEntryCreateCFProperty(driver, CFSTR("gpu-core-count"), nullptr, 0);
  IOObjectRelease(driver);
  if (!property) return std::nullopt;
  int cores = 0;
  if (CFGetTypeID(property) == CFNumberGetTypeID())
    CFNumberGetValue(static_cast<CFNumberRef>(property), kCFNumberIntType, &cores);
  CFRelease(property);
  return cores > 0 ? std::optional<uint32_t>(cores) : std::nullopt;
}

}  // namespace metalops::gpu::metal
