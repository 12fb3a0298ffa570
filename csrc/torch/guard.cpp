// The current device, streams and events. A device's streams are names for its one queue: work runs in the
// order of its launch, whatever the stream, and overlaps wherever it touches different memory.
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include "compat/hooks.h"
#include "runtime/dtype.h"
#include "torch/graph.h"

namespace metalops {
namespace {

struct Event {
  c10::DeviceIndex device;
  gpu::SubmissionId submission;
  std::shared_ptr<Timestamp> timestamp;  // if it is timed
};

thread_local std::array<c10::StreamId, 128> current_streams{};

c10::Device resolve(c10::Device device) {
  return {device.type(), device.has_index() ? device.index() : current_device_index()};
}

c10::Stream stream_on(c10::Device device, c10::StreamId id) {
  return c10::Stream(c10::Stream::UNSAFE, resolve(device), id);
}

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

  // The dtypes that can be stored and cast.
  c10::DeviceCapability getDeviceCapability(c10::Device device) const override {
    const bool has_float64 = properties(device.index()).float64;
    c10::DeviceCapability capability;
    capability.capability_data.capability_bits = 0;
    for (int bit = 0; bit < c10::NumScalarTypes; ++bit) {
      const auto dtype = static_cast<c10::ScalarType>(bit), real = c10::toRealValueType(dtype);
      if ((shader_type(dtype) || dtype == c10::kComplexHalf) && (real != c10::kDouble || has_float64))
        capability.capability_data.capability_bits |= uint64_t{1} << bit;
    }
    return capability;
  }

  c10::Stream getStream(c10::Device device) const override {
    return stream_on(device, current_streams[resolve(device).index()]);
  }
  c10::Stream getDefaultStream(c10::Device device) const override { return stream_on(device, 0); }
  c10::Stream getNewStream(c10::Device device, int) const override {
    static std::atomic<c10::StreamId> made = 0;
    properties(device.index());
    return stream_on(device, ++made);
  }
  c10::Stream getStreamFromGlobalPool(c10::Device device, bool) const override {
    return getNewStream(device, 0);
  }
  c10::Stream exchangeStream(c10::Stream stream) const override {
    return stream_on(stream.device(), std::exchange(current_streams[stream.device_index()], stream.id()));
  }

  bool queryStream(const c10::Stream& stream) const override {
    Stream& work = device(stream.device_index()).stream;
    return work.submit() <= work.completed();
  }
  void synchronizeStream(const c10::Stream& stream) const override {
    synchronizeDevice(stream.device_index());
  }
  void waitStream(const c10::Stream& waiter, const c10::Stream& source) const METALOPS_OVERRIDE_SINCE_2_16 {
    if (waiter.device_index() != source.device_index()) synchronizeStream(source);
  }
  bool isStreamCapturing(const c10::Stream& stream) const METALOPS_OVERRIDE_SINCE_2_12 {
    return getStreamCaptureId(stream) != 0;
  }
  uint64_t getStreamCaptureId(const c10::Stream& stream) const METALOPS_OVERRIDE_SINCE_2_16 {
    const Graph* graph = stream.device_index() == current_device_index() ? Graph::capturing() : nullptr;
    return graph && graph->shows_in_streams ? reinterpret_cast<uintptr_t>(graph) : 0;
  }
  void synchronizeDevice(c10::DeviceIndex index) const override { device(index).stream.synchronize(); }

  void record(void** event, const c10::Stream& stream, c10::DeviceIndex index,
              c10::EventFlag flag) const override {
    TORCH_CHECK(index < 0 || index == stream.device_index(), "Event device index ", +index,
                " does not match recording stream's device index ", +stream.device_index());
    Stream& work = device(stream.device_index()).stream;
    const auto timestamp = compat::is_timed(flag) ? work.timestamp() : nullptr;
    const Event recorded{stream.device_index(), work.submit(), timestamp};
    if (!*event) *event = new Event;
    *static_cast<Event*>(*event) = recorded;
  }

  double elapsedTime(void* first, void* second, c10::DeviceIndex) const override {
    const Event start = *static_cast<Event*>(first), end = *static_cast<Event*>(second);
    TORCH_CHECK(start.timestamp && end.timestamp,
                "Both events must be created with argument 'enable_timing=True'.");
    TORCH_CHECK(start.device == end.device, "Both events must be recorded on the same device.");
    Stream& work = device(start.device).stream;
    return (work.nanoseconds(*end.timestamp) - work.nanoseconds(*start.timestamp)) / 1e6;
  }

  void block(void* event, const c10::Stream& stream) const override {
    if (event && static_cast<Event*>(event)->device != stream.device_index()) synchronizeEvent(event);
  }

  bool queryEvent(void* event) const override {
    const auto* recorded = static_cast<Event*>(event);
    return !recorded || device(recorded->device).stream.completed() >= recorded->submission;
  }

  void synchronizeEvent(void* event) const override {
    if (const auto* recorded = static_cast<Event*>(event))
      device(recorded->device).stream.synchronize(recorded->submission);
  }

  void destroyEvent(void* event, c10::DeviceIndex) const noexcept override {
    delete static_cast<Event*>(event);
  }
};

C10_REGISTER_GUARD_IMPL(PrivateUse1, Guard);

}  // namespace
}  // namespace metalops
