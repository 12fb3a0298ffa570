// A recursive filter. Mirrors shaders/ops/audio/lfilter.slang.
#include "generated/audio/lfilter.h"

#include "runtime/launch.h"

namespace metalops::ops {
namespace {

constexpr int64_t kRun = 8;
// The loop turns of one launch: half of what Mesa's software driver allows, and some milliseconds on a GPU.
constexpr int64_t kTurns = 32768;
// Signals are few, so small groups spread them over more compute units.
constexpr int64_t kGroupSize = 64;

}  // namespace

at::Tensor lfilter(const at::Tensor& input, const at::Tensor& weights, at::Tensor& output) {
  TORCH_CHECK(
      input.dim() == 3 && weights.dim() == 2 && weights.size(0) == input.size(1) && weights.size(1) > 0,
      "lfilter takes a signal [batch, channel, time] and weights [channel, order], but got ", input.sizes(),
      " and ", weights.sizes());
  const int64_t taps = weights.size(1) - 1, samples = input.size(2), signals = input.size(0) * input.size(1);
  TORCH_CHECK(output.sizes().equals({input.size(0), input.size(1), taps + samples}) && output.is_contiguous(),
              "lfilter: the output must be contiguous, and longer than the signal by the filter's order");
  TORCH_CHECK(input.dtype() == weights.dtype() && input.dtype() == output.dtype(),
              "lfilter takes a signal and weights of one dtype, but got ", input.dtype(), " and ",
              weights.dtype());
  const at::Tensor inputs = input.contiguous(), dense_weights = weights.contiguous();
  const int64_t near = taps <= 2 ? 2 : 8;
  const int64_t span = ceil_div(kTurns, std::max<int64_t>(taps - near, 0) + 1);
  for (int64_t first = 0; first < samples; first += span) {
    Launch launch("ops/audio/lfilter");
    launch.type("Element", input.scalar_type()).constant("Near", near).constant("Run", kRun);
    launch.write("outputs", output).read("inputs", inputs).read("weights", dense_weights);
    launch.u32("signals", signals).u32("channels", input.size(1)).u32("taps", taps).u32("samples", samples);
    launch.u32("first", first).u32("end", std::min(first + span, samples));
    launch.operations(2.0 * signals * span * taps).run(ceil_div(signals, kGroupSize), kGroupSize);
  }
  return output;
}

}  // namespace metalops::ops
