#include "gpu/metal/watchdog.h"

#include <cstdlib>

namespace metalops::gpu::metal {
namespace {

// Apple doesn't document it. llama.cpp sets it, to give a command buffer longer.
constexpr char kRelax[] = "AGX_RELAX_CDM_CTXSTORE_TIMEOUT";

// As the extension loads: the driver is reported to read it only when the process first lists the GPUs, which
// a question to MPS does too. The user's own value stays.
[[gnu::constructor]] void relax_watchdog() {
  setenv(kRelax, "1", /*overwrite=*/0);
}

}  // namespace

std::string explain_failure(NS::Error* error) {
  const std::string cause = describe(error);
  // The display's watchdog has no public code: its text ends in "...ErrorImpactingInteractivity)".
  const bool was_ended = cause.find("Interactivity") != std::string::npos ||
                         (error && error->code() == MTL::CommandBufferErrorTimeout);
  if (!was_ended) return cause;
  return cause +
         ". macOS ended work that held the GPU for too long. Use smaller sizes, let the display sleep, or " +
         "set " + kRelax +
         "=1 in the shell: torch_metalops sets it only at import, which is too late if the " +
         "process has used MPS before.";
}

}  // namespace metalops::gpu::metal
