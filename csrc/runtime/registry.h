// The process's devices, and which one is current on this thread.
#pragma once

#include <c10/core/Device.h>

#include <vector>

#include "gpu/properties.h"

namespace metalops {

struct Device;

// Zero without a driver. Opens no device.
c10::DeviceIndex device_count() noexcept;

// A sentence for each GPU that is there, but is none of those devices.
const std::vector<std::string>& refusals();

// Raises, with the cause, unless `index` names a device. Here and below, -1 is the current one.
const gpu::Properties& properties(c10::DeviceIndex index = -1);

// Opens the device on first use.
Device& device(c10::DeviceIndex index = -1);
bool is_open(c10::DeviceIndex index = -1);
bool is_open_anywhere();

c10::DeviceIndex& current_device_index();

// True in a child that was forked after the devices were listed: the driver's threads did not come along.
bool is_in_bad_fork();

}  // namespace metalops
