// With a device guard, a build without MPS takes tensors that say they are on it, and autograd's engine runs
// them. Like MPS's own, it has one stream, and events.
#include <c10/core/impl/DeviceGuardImplInterface.h>

struct Guard : c10::impl::NoOpDeviceGuardImpl<c10::DeviceType::MPS> {
  void record(void**, const c10::Stream&, c10::DeviceIndex, c10::EventFlag) const override {}
  void block(void*, const c10::Stream&) const override {}
};

C10_REGISTER_GUARD_IMPL(MPS, Guard);
