// The loss of a transducer (Graves, 2012), and the best path through a CTC lattice.
#include "generated/audio/alignment.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/constant_pad_nd.h>

#include "kernels/copy.h"
#include "runtime/launch.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// The steps of one launch, if a group has so many nodes at each. This keeps its loops and its time short.
int64_t steps_per_launch(int64_t nodes) {
  return ceil_div(1024, ceil_div(nodes, Launch::kGroupSize));
}

void check_lengths(const char* name, const Tensor& lengths, int64_t batch, int64_t least, int64_t longest) {
  TORCH_CHECK(lengths.sizes().equals({batch}) && batch > 0, name,
              " lengths must have one element for each of ", batch, " sequences, but are ", lengths.sizes());
  const Tensor host = lengths.cpu();
  TORCH_CHECK(host.max().item<int64_t>() == longest && host.min().item<int64_t>() >= least, name,
              " length mismatch: the lengths must be at least ", least, ", and the longest ", longest);
}

// [forwards, backwards][sequence][times + 1][labels + 1]
Tensor transducer_paths(const Tensor& blanks, const Tensor& emits, const Tensor& steps,
                        const Tensor& lengths) {
  const int64_t batch = blanks.size(0), times = blanks.size(1), labels = blanks.size(2);
  const Tensor paths = new_tensor({2, batch, times + 1, labels + 1}, c10::kFloat).fill_(-INFINITY);
  const int64_t span = steps_per_launch(std::min(times, labels));
  for (int64_t first = 0; first < times + labels; first += span) {
    Launch launch("ops/audio/transducer");
    launch.write("paths", paths).read("blanks", blanks).read("emits", emits);
    launch.read("sequenceTimes", steps).read("sequenceTargets", lengths);
    launch.u32("sequences", batch).u32("times", times).u32("labels", labels);
    launch.u32("first", first).u32("end", first + span).run(2 * batch);
  }
  return paths;
}

}  // namespace

// Returns each sequence's loss, and its gradient.
std::tuple<Tensor, Tensor> rnnt_loss(const Tensor& logits, const Tensor& targets, const Tensor& steps,
                                     const Tensor& lengths, int64_t blank, double clamp, bool normalize) {
  TORCH_CHECK(
      logits.dim() == 4 && targets.sizes().equals({logits.size(0), logits.size(2) - 1}),
      "rnnt_loss takes logits [batch, time, targets + 1, class] and targets [batch, targets], but got ",
      logits.sizes(), " and ", targets.sizes());
  for (const Tensor& each : {targets, steps, lengths})
    TORCH_CHECK(each.scalar_type() == c10::kInt, "rnnt_loss: targets and lengths must be int32");
  TORCH_CHECK(blank >= 0 && blank < logits.size(3), "blank must be within [0, logits.shape[-1])");
  const int64_t batch = logits.size(0), times = logits.size(1), labels = logits.size(2);
  check_lengths("input", steps, batch, 1, times);
  check_lengths("output", lengths, batch, 0, labels - 1);

  const Tensor label = at::arange(labels, targets.options()), length = lengths.unsqueeze(1);
  const Tensor next =
      at::constant_pad_nd(targets, {0, 1}).masked_fill_(label.ge(length), blank).to(c10::kLong);
  const Tensor places = next.view({batch, 1, labels, 1}).expand({batch, times, labels, 1});
  const Tensor scores =
      normalize ? logits.detach().log_softmax(3, c10::kFloat) : logits.detach().to(c10::kFloat);
  const Tensor blanks = scores.select(3, blank).contiguous(),
               emits = scores.gather(3, places).squeeze(3).contiguous();
  const Tensor paths = transducer_paths(blanks, emits, steps.contiguous(), lengths.contiguous());
  const auto onwards = [&](int64_t time, int64_t label) {
    return paths[1].narrow(1, time, times).narrow(2, label, labels);
  };
  const Tensor loss = paths[1].select(1, 0).select(1, 0).neg();
  const Tensor reached = paths[0].narrow(1, 0, times).narrow(2, 0, labels) + loss.view({batch, 1, 1});

  // Each edge loses the share of the paths that take it. Through the softmax, each class gains its part of
  // the node's.
  const Tensor grad = normalize ? scores.add_((reached + onwards(0, 0)).unsqueeze(3)).exp_()
                                : new_tensor(logits.sizes(), c10::kFloat).zero_();
  const Tensor by_blank = (reached + blanks + onwards(1, 0)).exp_();
  grad.scatter_(3, places,
                grad.gather(3, places).sub_((reached + emits + onwards(0, 1)).exp_().unsqueeze(3)));
  grad.select(3, blank).sub_(by_blank);
  if (clamp > 0) grad.clamp_(-clamp, clamp);
  const Tensor late = at::arange(times, targets.options()).ge(steps.unsqueeze(1));
  grad.masked_fill_(late.unsqueeze(2).logical_or(label.gt(length).unsqueeze(1)).unsqueeze(3), 0);
  return {loss.to(logits.scalar_type()), grad.to(logits.scalar_type())};
}

std::tuple<Tensor, Tensor> forced_align(const Tensor& log_probs, const Tensor& targets, const Tensor& steps,
                                        const Tensor& lengths, int64_t blank) {
  TORCH_CHECK(log_probs.dim() == 3 && targets.dim() == 2 && log_probs.size(0) == 1 && targets.size(0) == 1,
              "forced_align takes log_probs [1, time, class] and targets [1, length], but got ",
              log_probs.sizes(), " and ", targets.sizes());
  TORCH_CHECK(targets.scalar_type() == c10::kInt || targets.scalar_type() == c10::kLong,
              "targets must be int32 or int64 type");
  const int64_t times = log_probs.size(1), classes = log_probs.size(2), length = targets.size(1);
  TORCH_CHECK(blank >= 0 && blank < classes, "blank must be within [0, num classes)");
  check_lengths("input", steps, 1, 1, times);
  check_lengths("target", lengths, 1, 0, length);
  const Tensor host = targets[0].cpu();
  TORCH_CHECK(!host.lt(0).logical_or(host.ge(classes)).any().item<bool>(),
              "targets must be within [0, num classes)");
  const int64_t repeats = host.slice(0, 1).eq(host.slice(0, 0, -1)).sum().item<int64_t>();
  TORCH_CHECK(times >= length + repeats,
              "targets length is too long for CTC. Found log_probs length: ", times,
              ", targets length: ", length, ", and number of repeats: ", repeats);

  const int64_t states = 2 * length + 1, span = steps_per_launch(states);
  const Tensor labels = new_tensor({states}, c10::kLong).fill_(blank), dense = log_probs.contiguous();
  labels.slice(0, 1, states, 2).copy_(targets[0]);
  const Tensor scores = new_tensor({2, states}, value_type(log_probs.scalar_type())).fill_(-INFINITY);
  scores[0][0].zero_();
  const Tensor moves = new_tensor({times, states}, c10::kByte), path = new_tensor({times}, c10::kLong);
  for (int64_t first = 0; first < times; first += span) {
    Launch launch("ops/audio/viterbi");
    launch.type("Element", log_probs.scalar_type()).type("Sum", scores.scalar_type());
    launch.write("scores", scores).write("moves", moves).read("logProbs", dense).read("labels", labels);
    launch.u32("states", states).u32("classes", classes).u32("first", first);
    launch.u32("end", std::min(first + span, times)).run(1);
  }
  // It ends at the last label or at the blank after it.
  const int64_t earliest = std::max<int64_t>(states - 2, 0);
  path[-1].copy_(scores[times % 2].slice(0, earliest).argmax().add_(earliest));
  for (int64_t last = times - 1; last > 0; last -= steps_per_launch(1)) {
    Launch launch("ops/audio/trace_back");
    launch.write("path", path).read("moves", moves).u32("states", states);
    launch.u32("first", std::max<int64_t>(last - steps_per_launch(1), 0)).u32("last", last).run(1);
  }
  return {labels.index_select(0, path).to(targets.scalar_type()).unsqueeze(0), log_probs};
}

}  // namespace metalops::ops
