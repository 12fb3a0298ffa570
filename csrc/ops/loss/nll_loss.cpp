// The negative log-likelihood loss, of rows and of images. Mirrors shaders/ops/loss/nll_loss.slang.
#include "generated/loss/nll_loss.h"

#include <ATen/core/Reduction.h>

#include "kernels/copy.h"
#include "kernels/reduce.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// A call's arguments, apart from the scores.
struct Labels {
  const Fault& fault;
  const Tensor& target;
  Tensor class_weights;
  int64_t reduction, ignore_index;

  // `scores` is [class], [batch][class] or [batch][class][height][width], with the last two evenly spaced.
  void launch(bool backward, const Tensor& scores, const Tensor& losses, const Tensor& weights) const {
    TORCH_CHECK(!class_weights.defined() || class_weights.dtype() == scores.dtype(), "expected scalar type ",
                scores.scalar_type(), " but found ", class_weights.scalar_type());
    const Tensor planes = scores.dim() == 4   ? scores.flatten(2)
                          : scores.dim() == 2 ? scores.unsqueeze(2)
                                              : scores.view({1, -1, 1});
    const Tensor labels = target.contiguous();
    const Tensor dense_weights = class_weights.defined() ? class_weights.contiguous() : Tensor();
    Launch launch(backward ? "ops/loss/nll_loss_backward" : "ops/loss/nll_loss");
    if (backward) {
      launch.write("gradScores", planes).read("gradLosses", losses).read("totalWeight", weights);
    } else {
      launch.read("scores", planes).write("losses", losses).write("weights", weights);
    }
    launch.type("Element", scores.scalar_type())
        .type("Loss", losses.scalar_type())
        .type("Label", labels.scalar_type())
        .nested("labels",
                [&](Launch& members) {
                  members.read("values", labels)
                      .read("classWeights", dense_weights)
                      .scalar("ignored", ignore_index, c10::kLong)
                      .fault(&fault)
                      .u32("count", labels.numel())
                      .u32("classes", planes.size(1))
                      .u32("lossStride", losses.numel() > 1)
                      .u32("batchStride", planes.stride(0))
                      .u32("classStride", planes.stride(1))
                      .u32("positionStride", planes.stride(2))
                      .divisor("positions", planes.size(2));
                })
        .run_threads(labels.numel());
  }

  void forward(const Tensor& scores, const Tensor& output, const Tensor& total_weight) const {
    static const Reducer kTotals("ops/loss/nll_totals", "NllTotals", {"loss", "weight"}, {"averages"},
                                 {.numbers = 2});
    if (reduction == at::Reduction::None && scores.dim() > 1) {
      total_weight.zero_();
      return write_contiguous(output, [&](const Tensor& losses) { launch(false, scores, losses, {}); });
    }
    const c10::ScalarType wide = value_type(scores.scalar_type());
    const Tensor losses = new_tensor({target.numel()}, wide), weights = new_tensor({target.numel()}, wide);
    launch(false, scores, losses, weights);
    reduce(kTotals, {output, total_weight}, {losses, weights}, kAllDims, wide,
           {double(reduction == at::Reduction::Mean)});
  }

  void backward(const Tensor& grad_output, const Tensor& total_weight, const Tensor& grad_input) const {
    const c10::ScalarType dtype = grad_input.scalar_type();
    const Tensor grad = grad_output.to(dtype).contiguous();
    const Tensor divisor = reduction == at::Reduction::Mean ? total_weight.to(dtype) : Tensor();
    write_contiguous(grad_input, [&](const Tensor& result) { launch(true, result.zero_(), grad, divisor); });
  }
};

const Fault kBadLabel{Fault::Type::Index, "nll_loss: a target is out of bounds"};
const Fault kBadPixelLabel{Fault::Type::Index, "nll_loss2d: a target is out of bounds"};

Labels row_labels(const Tensor& self, const Tensor& target, at::OptionalTensorRef weight, int64_t reduction,
                  int64_t ignore_index) {
  TORCH_CHECK(target.scalar_type() == c10::kLong || target.scalar_type() == c10::kByte,
              "expected target dtype to be Long or Byte, but got ", target.scalar_type());
  TORCH_CHECK_VALUE(target.numel() == (self.dim() == 1 ? 1 : self.size(0)),
                    "nll_loss: size mismatch (got input: ", self.sizes(), ", target: ", target.sizes(), ")");
  return {kBadLabel, target, weight.getTensorRef(), reduction, ignore_index};
}

Labels pixel_labels(const Tensor& self, const Tensor& target, const std::optional<Tensor>& weight,
                    int64_t reduction, int64_t ignore_index) {
  TORCH_CHECK(self.dim() == 4 && target.dim() == 3 && self.size(0) == target.size(0) &&
                  self.sizes().slice(2) == target.sizes().slice(1),
              "nll_loss2d: size mismatch (got input: ", self.sizes(), ", target: ", target.sizes(), ")");
  TORCH_CHECK(target.scalar_type() == c10::kLong || target.scalar_type() == c10::kByte,
              "expected target dtype to be Long or Byte, but got ", target.scalar_type());
  const Tensor weights = weight.value_or(Tensor());
  TORCH_CHECK(!weights.defined() || weights.numel() == self.size(1),
              "weight tensor should be defined either for all or no classes");
  return {kBadPixelLabel, target, weights, reduction, ignore_index};
}

}  // namespace

void nll_loss(const Tensor& self, const Tensor& target, at::OptionalTensorRef weight, int64_t reduction,
              int64_t ignore_index, const Tensor& output, const Tensor& total_weight) {
  row_labels(self, target, weight, reduction, ignore_index).forward(self, output, total_weight);
}

void nll_loss_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                       at::OptionalTensorRef weight, int64_t reduction, int64_t ignore_index,
                       const Tensor& total_weight, const Tensor& grad_input) {
  row_labels(self, target, weight, reduction, ignore_index).backward(grad_output, total_weight, grad_input);
}

std::tuple<Tensor, Tensor> nll_loss2d(const Tensor& self, const Tensor& target,
                                      const std::optional<Tensor>& weight, int64_t reduction,
                                      int64_t ignore_index) {
  const Labels labels = pixel_labels(self, target, weight, reduction, ignore_index);
  const Tensor output =
      new_tensor(reduction == at::Reduction::None ? target.sizes() : at::IntArrayRef(), self.scalar_type());
  const Tensor total_weight = new_tensor({}, self.scalar_type());
  labels.forward(self, output, total_weight);
  return {output, total_weight};
}

Tensor nll_loss2d_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                           const std::optional<Tensor>& weight, int64_t reduction, int64_t ignore_index,
                           const Tensor& total_weight) {
  const Labels labels = pixel_labels(self, target, weight, reduction, ignore_index);
  TORCH_CHECK(
      reduction == at::Reduction::None ? grad_output.sizes() == target.sizes() : grad_output.numel() == 1,
      "nll_loss2d_backward: grad_output of size ", grad_output.sizes(), " doesn't match the loss");
  TORCH_CHECK(total_weight.numel() == 1, "expected total_weight to be a single element tensor");
  const Tensor grad_input = new_tensor(self.sizes(), self.scalar_type());
  labels.backward(grad_output, total_weight, grad_input);
  return grad_input;
}

}  // namespace metalops::ops
