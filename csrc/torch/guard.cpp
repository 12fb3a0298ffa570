// The current device, and the streams and events that autograd's engine asks for. A device has one stream.
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include "runtime/device.h"

namespace metalops {
namespace {

struct Event {
  c10::DeviceIndex device;
  gpu::Ticket ticket;
};

struct Guard final : c10::impl::DeviceGuardImplInterface {
  c10::DeviceType type() const override { return c10::kPrivateUse1; }
  c10::DeviceIndex deviceCount() const noexcept override { return device_count(); }

  c10::Device getDevice() const override { return {type(), current_device_index()}; }

  void setDevice(c10::Device device) const override {
    properties(device.index());
    uncheckedSetDevice(device);
  }

  void uncheckedSetDevice(c10::Device device) const noexcept override {
    if (device.has_index()) current_device_index() = device.index();
  }

  c10::Device exchangeDevice(c10::Device device) const override {
    const c10::Device previous = getDevice();
    setDevice(device);
    return previous;
  }

  c10::Stream getStream(c10::Device device) const override {
    return c10::Stream(c10::Stream::DEFAULT, device.has_index() ? device : getDevice());
  }
  c10::Stream getDefaultStream(c10::Device device) const override { return getStream(device); }
  c10::Stream getNewStream(c10::Device device, int) const override { return getStream(device); }
  c10::Stream exchangeStream(c10::Stream stream) const override { return getStream(stream.device()); }

  bool queryStream(const c10::Stream& stream) const override {
    Stream& work = device(stream.device_index()).stream;
    return work.is_complete(work.flush());
  }
  void synchronizeStream(const c10::Stream& stream) const override {
    synchronizeDevice(stream.device_index());
  }
  void synchronizeDevice(c10::DeviceIndex index) const override { device(index).stream.synchronize(); }

  void record(void** event, const c10::Stream& stream, c10::DeviceIndex, c10::EventFlag) const override {
    if (!*event) *event = new Event;
    *static_cast<Event*>(*event) = {stream.device_index(), device(stream.device_index()).stream.flush()};
  }

  void block(void* event, const c10::Stream& stream) const override {
    if (event && static_cast<Event*>(event)->device != stream.device_index()) synchronizeEvent(event);
  }

  bool queryEvent(void* event) const override {
    const auto* recorded = static_cast<Event*>(event);
    return !recorded || device(recorded->device).stream.is_complete(recorded->ticket);
  }

  void synchronizeEvent(void* event) const override {
    if (const auto* recorded = static_cast<Event*>(event))
      device(recorded->device).stream.wait(recorded->ticket);
  }

  void destroyEvent(void* event, c10::DeviceIndex) const noexcept override {
    delete static_cast<Event*>(event);
  }
};

C10_REGISTER_GUARD_IMPL(PrivateUse1, Guard);

}  // namespace
}  // namespace metalops
