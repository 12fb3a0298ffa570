// Connectionist temporal classification (Graves and others, 2006). Mirrors shaders/ops/loss/ctc.slang.
//
// A path runs through states: the targets, with a blank before, between and after them.
#include "generated/loss/ctc.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>

#include "kernels/copy.h"
#include "runtime/launch.h"

namespace metalops::ops {
namespace {

using at::Tensor;
using Lengths = c10::IntArrayRef;

// Time steps in one launch. A group spends twice as many threads on states that another group owns.
constexpr int64_t kSteps = 32;

struct Lattice {
  Lattice(const Tensor& log_probs, const Tensor& given, Lengths steps, Lengths lengths, int64_t blank)
      : log_probs(log_probs), targets(given.to(c10::kLong).contiguous()), blank(blank) {
    TORCH_CHECK(log_probs.dim() == 3 && log_probs.numel() > 0,
                "ctc_loss: log_probs must be a 3-D tensor that is not empty, but got ", log_probs.sizes());
    TORCH_CHECK(given.scalar_type() == c10::kLong || given.scalar_type() == c10::kInt,
                "ctc_loss: targets must be int32 or int64, but got ", given.scalar_type());
    TORCH_CHECK(blank >= 0 && blank < log_probs.size(2), "blank must be in label range");
    const int64_t time = log_probs.size(0), batch = log_probs.size(1);
    TORCH_CHECK(std::ssize(steps) == batch && std::ssize(lengths) == batch,
                "input_lengths and target_lengths must be of size batch_size");
    const Tensor table = at::empty({batch, 3}, at::TensorOptions(c10::kInt));
    int32_t* row = table.data_ptr<int32_t>();
    int64_t total = 0, longest = 0;
    for (int64_t i = 0; i < batch; total += lengths[i++]) {
      TORCH_CHECK(steps[i] >= 0 && steps[i] <= time, "Expected input_lengths from 0 to ", time, ", but got ",
                  steps[i]);
      TORCH_CHECK(lengths[i] >= 0 && lengths[i] <= targets.numel(), "Expected target_lengths from 0 to ",
                  targets.numel(), ", but got ", lengths[i]);
      longest = std::max(longest, lengths[i]);
      *row++ = steps[i];
      *row++ = lengths[i];
      *row++ = targets.dim() == 2 ? i * targets.size(1) : total;
    }
    TORCH_CHECK(targets.dim() == 2 ? targets.size(0) == batch && targets.size(1) >= longest
                                   : targets.dim() == 1 && targets.numel() == total,
                "ctc_loss: targets of size ", targets.sizes(), " don't fit target_lengths ", lengths);
    sequences = table.to(log_probs.device());
    sizes = {batch, time, 2 * longest + 1};
  }

  // Forwards it fills in `loss`, and backwards `labels`.
  Tensor paths(const Tensor& loss, const Tensor& labels) const {
    static const Fault kBadTarget{Fault::Type::Runtime, "ctc_loss: a target is out of range"};
    const Tensor result = new_tensor(sizes, log_probs.scalar_type()).fill_(-INFINITY);
    const int64_t groups = ceil_div(sizes[2], Launch::kGroupSize - 2 * kSteps);
    for (int64_t first = 0; first <= sizes[1]; first += kSteps) {
      Launch launch("ops/loss/ctc");
      launch.type("Element", log_probs.scalar_type()).constant("Steps", kSteps);
      launch.write("paths", result)
          .write("loss", loss)
          .write("labels", labels)
          .read("logProbs", log_probs)
          .read("targets", targets)
          .read("sequences", sequences);
      launch.fault(&kBadTarget);
      for (const int64_t stride : log_probs.strides()) launch.u32("strides", stride);
      launch.u32("classes", log_probs.size(2))
          .u32("blank", blank)
          .u32("times", sizes[1])
          .u32("states", sizes[2])
          .u32("groupsPerSequence", groups);
      launch.i32("firstTime", first).u32("backwards", labels.defined()).run(groups * sizes[0]);
    }
    return result;
  }

  Tensor log_probs, targets, sequences;
  int64_t blank;
  std::array<int64_t, 3> sizes;  // sequences, time steps, states
};

}  // namespace

std::tuple<Tensor, Tensor> ctc_loss(const Tensor& log_probs, const Tensor& targets, Lengths steps,
                                    Lengths lengths, int64_t blank, bool) {
  const Lattice lattice(log_probs, targets, steps, lengths, blank);
  const Tensor loss = new_tensor({lattice.sizes[0]}, log_probs.scalar_type());
  return {loss, lattice.paths(loss, {})};
}

// As on the CPU, this is the gradient of the logits whose log_softmax `log_probs` is.
Tensor ctc_loss_backward(const Tensor& grad, const Tensor& log_probs, const Tensor& targets, Lengths steps,
                         Lengths lengths, const Tensor& loss, const Tensor& log_alpha, int64_t blank,
                         bool zero_infinity) {
  const Lattice lattice(log_probs, targets, steps, lengths, blank);
  const auto [batch, time, states] = lattice.sizes;
  const Tensor labels = new_tensor({batch, states}, c10::kLong).fill_(blank);
  const Tensor shares = lattice.paths({}, labels)
                            .add_(log_alpha)
                            .add_(loss.reshape({batch, 1, 1}))
                            .exp_()
                            .neg_()
                            .transpose(0, 1);
  const Tensor result = log_probs.exp().scatter_add_(2, labels.expand_as(shares), shares);
  const Tensor times = at::arange(time, lattice.sequences.options()).unsqueeze(1);
  Tensor idle = times.ge(lattice.sequences.select(1, 0));
  if (zero_infinity) idle.logical_or_(loss.eq(INFINITY));
  return result.mul_(grad.reshape({-1, 1})).masked_fill_(idle.unsqueeze(2), 0);
}

}  // namespace metalops::ops
