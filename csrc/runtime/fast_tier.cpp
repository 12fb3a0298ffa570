#include "runtime/fast_tier.h"

#include <c10/util/Exception.h>
#include <c10/util/ScopeExit.h>

#include "runtime/kernel.h"

namespace metalops {

void FastTier::run(c10::function_ref<void()> fast, c10::function_ref<void()> portable) {
  if (current) return portable();  // a launch can depend on only one kernel
  FastTier tier;
  current = &tier;
  const auto leave = c10::make_scope_exit([] { current = nullptr; });
  fast();
  if (!tier.kernel_) return;
  if (tier.kernel_->is_ready) {
    if (!tier.kernel_->failure) return;
    report(*tier.kernel_);
    current = nullptr;
  }
  tier.is_at_portable_ = true;
  portable();
}

void FastTier::report(const Kernel& failed) {
  static std::atomic<bool> has_warned = false;
  if (is_strict) failed.require();
  if (has_warned.exchange(true)) return;
  try {
    failed.require();
  } catch (const gpu::CompileError& error) {
    TORCH_WARN(
        "metalops could not compile a fast kernel, so a slower one takes its place, and that of any other ",
        "that fails. Please report this, with the output of `python -m torch_metalops info`. The cause: ",
        error.what());
  }
}

}  // namespace metalops
