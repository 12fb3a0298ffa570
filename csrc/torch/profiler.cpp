// Shows kernels and copies to `torch.profiler`, as a child of its Kineto profiler.
#include "compat/profiler.h"

#include "runtime/device.h"

namespace metalops {
namespace {

using libkineto::ActivityType;

// The profiler's events that this thread is inside, outermost first.
thread_local std::vector<uint64_t> enclosing;

// What to add to the device's times to get the profiler's. They come out late by the time it takes to wake.
int64_t clock_offset(Stream& stream) {
  const double gpu_now = stream.nanoseconds(*stream.timestamp());
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return now.count() - static_cast<int64_t>(gpu_now);
}

class Session final : public libkineto::IActivityProfilerSession {
 public:
  ~Session() override { tracer = nullptr; }

  void start() override {
    tracer = []() -> uint64_t { return enclosing.empty() ? 0 : enclosing.back(); };
  }

  void stop() override {
    tracer = nullptr;
    for (Device* open : open_devices()) {
      try {
        collect(*open);
      } catch (const gpu::Error& error) {
        errors_.emplace_back(error.what());
      }
    }
  }

  void processTrace(libkineto::ActivityLogger& logger) override {
    for (const c10::DeviceIndex index : devices_) {
      logger.handleResourceInfo(compat::trace_row(index, "queue"), 0);
      logger.handleDeviceInfo({index, kAfterProcesses + index, "metalops", c10::str("GPU ", +index)}, 0);
    }
    for (const auto& activity : trace_->activities) activity->log(logger);
  }

  void processTrace(libkineto::ActivityLogger& logger, libkineto::getLinkedActivityCallback find, int64_t,
                    int64_t) override {
    for (const auto& activity : trace_->activities) activity->linked = find(activity->id);
    processTrace(logger);
  }

  std::vector<std::string> errors() override { return errors_; }
  std::unique_ptr<libkineto::DeviceInfo> getDeviceInfo() override { return nullptr; }
  std::vector<libkineto::ResourceInfo> getResourceInfos() override { return {}; }
  std::unique_ptr<libkineto::CpuTraceBuffer> getTraceBuffer() override { return std::move(trace_); }

  void pushCorrelationId(uint64_t id) override { enclosing.push_back(id); }
  void pushUserCorrelationId(uint64_t id) override { pushCorrelationId(id); }
  void popUserCorrelationId() override { popCorrelationId(); }
  void popCorrelationId() override {
    if (!enclosing.empty()) enclosing.pop_back();
  }

 private:
  // A trace's rows are sorted by process id, and this is above any.
  static constexpr int64_t kAfterProcesses = 5'000'000;

  void collect(Device& open) {
    const std::vector<TraceEvent> events = open.stream.take_trace();
    if (events.empty()) return;
    devices_.push_back(open.index);
    open.stream.wait();
    const int64_t offset = clock_offset(open.stream);
    for (const TraceEvent& event : events) {
      trace_->emplace_activity(trace_->span,
                               event.is_copy ? ActivityType::GPU_MEMCPY : ActivityType::CONCURRENT_KERNEL,
                               event.name);
      libkineto::GenericTraceActivity& activity = *trace_->activities.back();
      activity.startTime = offset + static_cast<int64_t>(open.stream.nanoseconds(*event.begin));
      activity.endTime = offset + static_cast<int64_t>(open.stream.nanoseconds(*event.end));
      activity.id = static_cast<int32_t>(event.correlation_id);
      activity.device = open.index;
    }
  }

  std::unique_ptr<libkineto::CpuTraceBuffer> trace_ = std::make_unique<libkineto::CpuTraceBuffer>();
  std::vector<c10::DeviceIndex> devices_;
  std::vector<std::string> errors_;
};

class Profiler final : public libkineto::IActivityProfiler {
  using Types = std::set<ActivityType>;
  using Made = std::unique_ptr<libkineto::IActivityProfilerSession>;

  const std::string& name() const override { return name_; }
  const Types& availableActivities() const override { return types_; }

  Made configure(const Types& wanted, const libkineto::Config& config) override {
    const bool traces = wanted.contains(ActivityType::CONCURRENT_KERNEL) && compat::may_trace_devices(config);
    return traces ? std::make_unique<Session>() : nullptr;
  }
  Made configure(int64_t, int64_t, const Types& wanted, const libkineto::Config& config) override {
    return configure(wanted, config);
  }

  const std::string name_ = "metalops";
  const Types types_{ActivityType::CONCURRENT_KERNEL, ActivityType::GPU_MEMCPY};
};

REGISTER_PRIVATEUSE1_PROFILER(Profiler);

}  // namespace
}  // namespace metalops
