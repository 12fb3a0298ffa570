#include "python/exit.h"

#include <ATen/ops/empty.h>
#include <torch/csrc/autograd/engine.h>

#include <future>
#include <thread>

#include "runtime/device.h"

namespace metalops {
namespace {

// Only a pass that a daemon thread has left stuck takes this long.
constexpr std::chrono::seconds kAutogradTimeout{5};

struct Engine : torch::autograd::Engine {
  static bool has_threads() { return !(get_default_engine().*&Engine::device_ready_queues_).empty(); }
};

// When `backward` returns, the device's autograd thread may still have the pass's Python objects to free. If
// it asks for Python's lock once shutdown has begun, the process aborts. So it is given one more pass, which
// holds nothing of Python's: a new thread has no modes, hooks or context to hand on.
void wait_for_autograd(c10::DeviceIndex index) {
  std::packaged_task<void()> pass([index] {
    const at::Tensor leaf = at::empty({0}, at::Device(c10::kPrivateUse1, index)).requires_grad_();
    leaf.backward(leaf.detach());
  });
  const std::future<void> done = pass.get_future();
  std::thread thread(std::move(pass));
  done.wait_for(kAutogradTimeout) == std::future_status::ready ? thread.join() : thread.detach();
}

}  // namespace

void prepare_to_exit() {
  for (Device* open : open_devices()) {
    if (Engine::has_threads()) wait_for_autograd(open->index);
    // A driver that is still running kernels may crash when the process tears it down. A lost device has
    // reported that already, or has nothing left to finish.
    if (!open->gpu.is_lost()) open->stream.wait();
  }
}

}  // namespace metalops
