// Fused optimizer steps, and GradScaler's ops.
#include "generated/optimizer/optimizer.h"

#include <ATen/ops/empty_like.h>

#include <deque>
#include <map>

#include "kernels/tensor_table.h"

namespace metalops::ops {
namespace {

using OptionalTensor = std::optional<at::Tensor>;

void check_single(const at::Tensor& tensor, const char* name, c10::ScalarType dtype = c10::kFloat) {
  TORCH_CHECK(tensor.numel() == 1 && tensor.scalar_type() == dtype, name, " must be a 1-element ", dtype,
              " tensor");
}

// A TensorTable for lists that may not suit one: a tensor with another layout is replaced by a copy that
// suits, and written back.
class AdaptedTable {
 public:
  explicit AdaptedTable(at::TensorList lead) : table_(1) {
    std::vector<at::Tensor>& dense = lists_.emplace_back(lead.vec());
    for (at::Tensor& tensor : dense) {
      TORCH_CHECK(tensor.is_floating_point() && tensor.dtype() == lead[0].dtype(),
                  "Expected tensors of one floating-point dtype, but got ", lead[0].dtype(), " and ",
                  tensor.dtype());
      if (!same_layout(tensor, tensor)) replace(tensor, tensor.contiguous(), true);
    }
    table_.add(dense, TensorTable::kUpdate);
  }

  AdaptedTable& add(at::TensorList given, TensorTable::Use use) {
    const std::vector<at::Tensor>& lead = lists_.front();
    check_length(given);
    std::vector<at::Tensor>& list = lists_.emplace_back(given.vec());
    for (size_t i = 0; i < list.size(); ++i) {
      if (same_layout(list[i], lead[i])) continue;
      TORCH_CHECK(list[i].sizes() == lead[i].sizes() && list[i].device() == lead[i].device(),
                  "Corresponding tensors in lists must have the same size and device");
      replace(list[i], at::empty_like(lead[i]).copy_(list[i]), use & TensorTable::kStore);
    }
    table_.add(list, use);
    return *this;
  }

  void add_step_counts(at::TensorList counts) {
    check_length(counts);
    for (const at::Tensor& count : counts) check_single(count, "each of state_steps");
    table_.add_step_counts(counts);
  }

  void run(const char* shader, c10::function_ref<void(Launch&)> settings) const {
    table_.run(shader, settings);
    for (const auto& [original, stand_in] : replaced_) original.copy_(stand_in);
  }

 private:
  void check_length(at::TensorList given) const {
    TORCH_CHECK(given.size() == lists_.front().size(),
                "Tensor lists must have the same number of tensors, got ", lists_.front().size(), " and ",
                given.size());
  }

  void replace(at::Tensor& tensor, const at::Tensor& stand_in, bool written) {
    if (written) replaced_.emplace_back(tensor, stand_in);
    tensor = stand_in;
  }

  TensorTable table_;
  std::deque<std::vector<at::Tensor>> lists_;
  std::vector<std::pair<at::Tensor, at::Tensor>> replaced_;
};

// Mirrors shaders/ops/optimizer/control.slang.
struct StepControl {
  StepControl(at::TensorList parameters, const OptionalTensor& scale, const OptionalTensor& found,
              double rate)
      : wide(value_type(parameters[0].scalar_type())),
        grad_scale(scale.value_or(at::Tensor())),
        found_inf(found.value_or(at::Tensor())),
        rate_number(rate) {
    if (grad_scale.defined()) check_single(grad_scale, "grad_scale");
    if (found_inf.defined()) check_single(found_inf, "found_inf");
  }

  StepControl(at::TensorList parameters, const OptionalTensor& scale, const OptionalTensor& found,
              const at::Tensor& rate)
      : StepControl(parameters, scale, found, rate.is_cpu() ? rate.item<double>() : 0) {
    TORCH_CHECK(rate.numel() == 1, "lr must be a 1-element tensor");
    if (!rate.is_cpu()) rate_tensor = rate.to(wide);
  }

  // Scaled gradients are left unscaled.
  TensorTable::Use use_of_gradients() const {
    return grad_scale.defined() ? TensorTable::kUpdate : TensorTable::kLoad;
  }

  void pass_to(Launch& launch) const {
    launch.type("Wide", wide)
        .read("gradScale", grad_scale)
        .read("foundInf", found_inf)
        .read("rateTensor", rate_tensor)
        .scalar("rateNumber", rate_number, wide);
  }

  c10::ScalarType wide;
  at::Tensor grad_scale, found_inf, rate_tensor;
  double rate_number;
};

struct Beta {
  void pass_to(Launch& launch) const {
    launch.scalar("value", value, wide)
        .scalar("complement", 1 - value, wide)
        .scalar("logarithm", std::log(value), wide);
  }

  double value;
  c10::ScalarType wide;
};

struct Adam {
  at::TensorList parameters, gradients, means, squares, greatest_squares, steps;
  double beta1, beta2, weight_decay, eps;
  bool amsgrad, maximize, decoupled;

  void step(const StepControl& control) const {
    AdaptedTable table(parameters);
    table.add(gradients, control.use_of_gradients())
        .add(means, TensorTable::kUpdate)
        .add(squares, TensorTable::kUpdate)
        .add_step_counts(steps);
    if (amsgrad) table.add(greatest_squares, TensorTable::kUpdate);
    table.run("ops/optimizer/fused_adam", [&](Launch& launch) {
      launch.nested("control", control)
          .nested("first", Beta{beta1, control.wide})
          .nested("second", Beta{beta2, control.wide});
      launch.scalar("epsilon", eps, control.wide).scalar("decay", weight_decay, control.wide);
      launch.u32("decoupled", decoupled).u32("maximize", maximize);
    });
  }
};

struct Sgd {
  at::TensorList parameters, gradients, velocities;
  double weight_decay, momentum, dampening;
  bool nesterov, maximize, is_first_step;

  void step(const StepControl& control) const {
    AdaptedTable table(parameters);
    table.add(gradients, control.use_of_gradients());
    if (momentum != 0) table.add(velocities, TensorTable::kUpdate);
    table.run("ops/optimizer/fused_sgd", [&](Launch& launch) {
      launch.nested("control", control).scalar("decay", weight_decay, control.wide);
      launch.scalar("momentum", momentum, control.wide).scalar("undamped", 1 - dampening, control.wide);
      launch.u32("nesterov", nesterov).u32("maximize", maximize).u64("isFirstStep", is_first_step);
    });
  }
};

struct Adagrad {
  at::TensorList parameters, gradients, sums, steps;
  double rate_decay, weight_decay, eps;
  bool maximize;

  void step(const StepControl& control) const {
    AdaptedTable table(parameters);
    table.add(gradients, control.use_of_gradients()).add(sums, TensorTable::kUpdate).add_step_counts(steps);
    table.run("ops/optimizer/fused_adagrad", [&](Launch& launch) {
      launch.nested("control", control).scalar("rateDecay", rate_decay, control.wide);
      launch.scalar("decay", weight_decay, control.wide)
          .scalar("epsilon", eps, control.wide)
          .u64("maximize", maximize);
    });
  }
};

}  // namespace

// Each op comes with its learning rate as a number, and as a tensor.
#define METALOPS_ADAM(name, Rate, decoupled)                                                                \
  void name(at::TensorList self, at::TensorList grads, at::TensorList means, at::TensorList squares,        \
            at::TensorList greatest, at::TensorList steps, Rate lr, double beta1, double beta2,             \
            double weight_decay, double eps, bool amsgrad, bool maximize, const OptionalTensor& grad_scale, \
            const OptionalTensor& found_inf) {                                                              \
    if (self.empty()) return;                                                                               \
    Adam{self,  grads,        means, squares, greatest, steps,    beta1,                                    \
         beta2, weight_decay, eps,   amsgrad, maximize, decoupled}                                          \
        .step({self, grad_scale, found_inf, lr});                                                           \
  }
METALOPS_ADAM(fused_adam, double, false)
METALOPS_ADAM(fused_adam, const at::Tensor&, false)
METALOPS_ADAM(fused_adamw, double, true)
METALOPS_ADAM(fused_adamw, const at::Tensor&, true)

#define METALOPS_SGD(Rate)                                                                                   \
  void fused_sgd(at::TensorList self, at::TensorList grads, at::TensorList velocities, double weight_decay,  \
                 double momentum, Rate lr, double dampening, bool nesterov, bool maximize,                   \
                 bool is_first_step, const OptionalTensor& grad_scale, const OptionalTensor& found_inf) {    \
    if (self.empty()) return;                                                                                \
    Sgd{self, grads, velocities, weight_decay, momentum, dampening, nesterov, maximize, is_first_step}.step( \
        {self, grad_scale, found_inf, lr});                                                                  \
  }
METALOPS_SGD(double)
METALOPS_SGD(const at::Tensor&)

#define METALOPS_ADAGRAD(Rate)                                                                             \
  void fused_adagrad(at::TensorList self, at::TensorList grads, at::TensorList sums, at::TensorList steps, \
                     Rate lr, double lr_decay, double weight_decay, double eps, bool maximize,             \
                     const OptionalTensor& grad_scale, const OptionalTensor& found_inf) {                  \
    if (self.empty()) return;                                                                              \
    Adagrad{self, grads, sums, steps, lr_decay, weight_decay, eps, maximize}.step(                         \
        {self, grad_scale, found_inf, lr});                                                                \
  }
METALOPS_ADAGRAD(double)
METALOPS_ADAGRAD(const at::Tensor&)

void unscale(at::TensorList self, at::Tensor& found_inf, const at::Tensor& inv_scale) {
  check_single(found_inf, "found_inf");
  check_single(inv_scale, "inv_scale");
  std::map<c10::ScalarType, std::vector<at::Tensor>> by_dtype;
  for (const at::Tensor& gradient : self) by_dtype[gradient.scalar_type()].push_back(gradient);
  for (const auto& [dtype, gradients] : by_dtype) {
    AdaptedTable(gradients).run("ops/optimizer/unscale", [&](Launch& launch) {
      launch.write("foundInf", found_inf).read("factor", inv_scale);
    });
  }
}

at::Tensor& update_scale(at::Tensor& self, at::Tensor& growth_tracker, const at::Tensor& found_inf,
                         double growth, double backoff, int64_t interval) {
  check_single(self, "current_scale");
  check_single(growth_tracker, "growth_tracker", c10::kInt);
  check_single(found_inf, "found_inf");
  Launch("ops/optimizer/update_scale")
      .write("scale", self)
      .write("goodSteps", growth_tracker)
      .read("foundInf", found_inf)
      .f32("growth", growth)
      .f32("backoff", backoff)
      .i32("interval", std::min(interval, kMaxIndex))
      .run_threads(1);
  return self;
}

}  // namespace metalops::ops
