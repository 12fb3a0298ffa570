// LSTM and GRU over whole sequences: the stack of layers, and its place in autograd. PyTorch's own loop over
// the cells takes what needs to see each op, such as tracing and second derivatives, and raises the errors.
#include "generated/rnn/sequence.h"

#include <ATen/TensorSubclassLikeUtils.h>
#include <ATen/autocast_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/gru_ops.h>
#include <ATen/ops/lstm_ops.h>
#include <ATen/ops/tensor.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>

#include "ops/rnn/layer.h"

namespace metalops::ops {
namespace {

using at::Tensor;
using torch::autograd::AutogradContext;

constexpr c10::DispatchKey kAutocast = c10::DispatchKey::AutocastPrivateUse1;

// Keys that lead to PyTorch's own kernel, or to its Python one where a tracer has asked for those.
c10::DispatchKeySet composite() {
  constexpr c10::DispatchKeySet kPython(c10::DispatchKey::PythonDispatcher);
  return (c10::impl::tls_local_dispatch_key_set().included_ & kPython).add(c10::DispatchKey::AutogradOther);
}

// By computing the layer again, from ops that autograd can differentiate.
Tensors differentiable_backward(const RecurrentLayer& layer, at::TensorList operands,
                                const Tensors& gradients, const std::vector<bool>& wanted) {
  const bool create_graph = at::GradMode::is_enabled();
  const at::AutoGradMode recording(true);
  // One operand may depend on another. Their aliases don't.
  Tensors aliases, leaves, results, factors;
  for (size_t i = 0; i < operands.size(); ++i) {
    aliases.push_back(operands[i].alias());
    if (wanted[i]) leaves.push_back(aliases.back());
  }
  const Tensor batch_sizes = at::tensor(layer.batch_sizes, at::kLong);
  const at::TensorList weights = at::TensorList(aliases).slice(1 + layer.states());
  Tensor all[3];
  if (layer.lstm) {
    std::tie(all[0], all[1], all[2]) =
        at::_ops::lstm_data::redispatch(composite(), aliases[0], batch_sizes, {aliases[1], aliases[2]},
                                        weights, layer.biased, 1, 0, false, layer.directions == 2);
  } else {
    std::tie(all[0], all[1]) =
        at::_ops::gru_data::redispatch(composite(), aliases[0], batch_sizes, aliases[1], weights,
                                       layer.biased, 1, 0, false, layer.directions == 2);
  }
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (!all[i].requires_grad()) continue;
    results.push_back(all[i]);
    factors.push_back(gradients[i]);
  }
  const Tensors of_leaves = torch::autograd::grad(results, leaves, factors, create_graph, create_graph);
  Tensors found(operands.size());
  for (size_t i = 0, next = 0; i < found.size(); ++i) {
    if (wanted[i]) found[i] = of_leaves[next++];
  }
  return found;
}

struct Recurrent : torch::autograd::Function<Recurrent> {
  static Tensors forward(AutogradContext* context, at::TensorList operands, const RecurrentLayer* layer) {
    Tensors saved = operands.vec();
    const Tensors results = layer->forward(operands, saved);
    context->save_for_backward(std::move(saved));
    context->saved_data["layer"] =
        std::vector<int64_t>{layer->lstm, layer->biased, layer->projected, layer->directions};
    context->saved_data["batch_sizes"] = layer->batch_sizes;
    return results;
  }

  static Tensors backward(AutogradContext* context, const Tensors& gradients) {
    const std::vector<int64_t> kind = context->saved_data["layer"].toIntVector();
    const RecurrentLayer layer{kind[0] != 0, kind[1] != 0, kind[2] != 0, kind[3],
                               context->saved_data["batch_sizes"].toIntVector()};
    std::vector<bool> wanted(1 + layer.states() + layer.directions * layer.weights());
    for (size_t i = 0; i < wanted.size(); ++i) wanted[i] = context->needs_input_grad(i);
    const Tensors saved = context->get_saved_variables();
    const at::TensorList operands(saved.data(), wanted.size());
    const c10::DeviceGuard on_device(saved[0].device());
    const c10::impl::ExcludeDispatchKeyGuard no_autocast(kAutocast);
    Tensors found =
        at::GradMode::is_enabled() || at::areAnyTensorSubclassLike(gradients)
            ? differentiable_backward(layer, operands, gradients, wanted)
            : layer.backward(operands, at::TensorList(saved).slice(wanted.size()), gradients, wanted);
    found.emplace_back();  // for the layer
    return found;
  }
};

// The arguments of one call, with the input as packed rows.
class Stack {
 public:
  Stack(bool lstm, const Tensor& input, at::TensorList states, at::TensorList weights, bool biased,
        int64_t layers, bool bidirectional)
      : layer_{lstm, biased, false, bidirectional ? 2 : 1, {}},
        layers_(layers),
        input_(input),
        states_(states),
        weights_(weights) {}

  // Each gives the output and the last states, or nothing if the call is left to PyTorch.
  Tensors of_padded(bool batch_first, double dropout) {
    if (!is_plain() || input_.dim() != 3) return {};
    const Tensor steps = batch_first ? input_.transpose(0, 1) : input_;
    layer_.batch_sizes.assign(steps.size(0), steps.size(1));
    Tensors results = run(steps.flatten(0, 1), dropout);
    if (results.empty()) return {};
    results[0] = results[0].unflatten(0, steps.sizes().slice(0, 2));
    if (batch_first) results[0] = results[0].transpose(0, 1);
    return results;
  }

  Tensors of_packed(const Tensor& batch_sizes, double dropout) {
    if (!is_plain() || input_.dim() != 2 || at::isTensorSubclassLike(batch_sizes) || !batch_sizes.is_cpu() ||
        batch_sizes.scalar_type() != c10::kLong || batch_sizes.dim() != 1 || !batch_sizes.is_contiguous()) {
      return {};
    }
    layer_.batch_sizes = at::IntArrayRef(batch_sizes.const_data_ptr<int64_t>(), batch_sizes.numel()).vec();
    return run(input_, dropout);
  }

 private:
  bool is_plain() const {
    const auto plain = [&](const Tensor& tensor) {
      return tensor.defined() && !at::isTensorSubclassLike(tensor) && tensor.device() == input_.device() &&
             tensor.layout() == c10::kStrided && tensor.numel() > 0 && !tensor.is_neg() &&
             !tensor._fw_grad(0).defined();
    };
    return !c10::impl::tls_is_dispatch_key_included(c10::DispatchKey::FuncTorchDynamicLayerBackMode) &&
           plain(input_) && std::ranges::all_of(states_, plain) && std::ranges::all_of(weights_, plain);
  }

  // Also finds out whether the state is projected.
  bool sizes_fit(const Tensor& rows) {
    const std::vector<int64_t>& batches = layer_.batch_sizes;
    if (std::ssize(states_) != layer_.states() || states_.front().dim() != 3 || states_.back().dim() != 3 ||
        !std::ranges::is_sorted(batches, std::greater()) || c10::sum_integers(batches) != rows.size(0) ||
        batches.back() <= 0) {
      return false;
    }
    const int64_t width = states_.front().size(2), hidden = states_.back().size(2);
    const int64_t count = layers_ * layer_.directions, lines = layer_.gates() * hidden;
    layer_.projected = width != hidden;
    const auto has = [](const Tensor& tensor, at::IntArrayRef sizes) { return tensor.sizes() == sizes; };
    bool fit = std::ssize(weights_) == count * layer_.weights() &&
               has(states_.front(), {count, batches[0], width}) &&
               has(states_.back(), {count, batches[0], hidden});
    for (int64_t i = 0; fit && i < count; ++i) {
      const at::TensorList own = weights_.slice(i * layer_.weights(), layer_.weights());
      fit = has(own[0], {lines, i < layer_.directions ? rows.size(1) : layer_.directions * width}) &&
            has(own[1], {lines, width}) &&
            (!layer_.biased || (has(own[2], {lines}) && has(own[3], {lines}))) &&
            (!layer_.projected || has(own.back(), {width, hidden}));
    }
    return fit;
  }

  Tensors run(const Tensor& rows, double dropout) {
    if (!sizes_fit(rows)) return {};
    Tensors all{rows};
    all.insert(all.end(), states_.begin(), states_.end());
    all.insert(all.end(), weights_.begin(), weights_.end());
    const bool casts = at::autocast::is_autocast_enabled(c10::kPrivateUse1);
    const c10::impl::ExcludeDispatchKeyGuard no_autocast(kAutocast);
    for (Tensor& tensor : all) {
      if (casts)
        tensor = at::autocast::cached_cast(at::autocast::get_autocast_dtype(c10::kPrivateUse1), tensor,
                                           c10::kPrivateUse1);
      if (tensor.dtype() != all[0].dtype() || !tensor.is_floating_point() || tensor.element_size() == 1)
        return {};
    }

    Tensor output = all[0];
    std::vector<Tensors> finals(layer_.states());
    auto weight = all.begin() + 1 + layer_.states();
    for (int64_t l = 0; l < layers_; ++l) {
      Tensors operands{l > 0 && dropout != 0 ? at::dropout(output, dropout, true) : output};
      for (int64_t s = 0; s < layer_.states(); ++s)
        operands.push_back(all[1 + s].narrow(0, l * layer_.directions, layer_.directions));
      for (int64_t i = 0; i < layer_.directions * layer_.weights(); ++i) operands.push_back(*weight++);
      const Tensors results = Recurrent::apply(at::TensorList(operands), &layer_);
      output = results[0];
      for (int64_t s = 0; s < layer_.states(); ++s) finals[s].push_back(results[1 + s]);
    }
    Tensors results{output};
    for (const Tensors& each : finals) results.push_back(layers_ == 1 ? each[0] : at::cat(each));
    return results;
  }

  RecurrentLayer layer_;
  int64_t layers_;
  const Tensor& input_;
  at::TensorList states_, weights_;
};

}  // namespace

std::tuple<Tensor, Tensor, Tensor> lstm(const Tensor& input, at::TensorList hx, at::TensorList params,
                                        bool biased, int64_t layers, double dropout, bool train,
                                        bool bidirectional, bool batch_first) {
  const Tensors results = Stack(true, input, hx, params, biased, layers, bidirectional)
                              .of_padded(batch_first, train ? dropout : 0);
  if (!results.empty()) return {results[0], results[1], results[2]};
  return at::_ops::lstm_input::redispatch(composite(), input, hx, params, biased, layers, dropout, train,
                                          bidirectional, batch_first);
}

std::tuple<Tensor, Tensor, Tensor> packed_lstm(const Tensor& data, const Tensor& batch_sizes,
                                               at::TensorList hx, at::TensorList params, bool biased,
                                               int64_t layers, double dropout, bool train,
                                               bool bidirectional) {
  const Tensors results = Stack(true, data, hx, params, biased, layers, bidirectional)
                              .of_packed(batch_sizes, train ? dropout : 0);
  if (!results.empty()) return {results[0], results[1], results[2]};
  return at::_ops::lstm_data::redispatch(composite(), data, batch_sizes, hx, params, biased, layers, dropout,
                                         train, bidirectional);
}

std::tuple<Tensor, Tensor> gru(const Tensor& input, const Tensor& hx, at::TensorList params, bool biased,
                               int64_t layers, double dropout, bool train, bool bidirectional,
                               bool batch_first) {
  const Tensors results = Stack(false, input, hx, params, biased, layers, bidirectional)
                              .of_padded(batch_first, train ? dropout : 0);
  if (!results.empty()) return {results[0], results[1]};
  return at::_ops::gru_input::redispatch(composite(), input, hx, params, biased, layers, dropout, train,
                                         bidirectional, batch_first);
}

std::tuple<Tensor, Tensor> packed_gru(const Tensor& data, const Tensor& batch_sizes, const Tensor& hx,
                                      at::TensorList params, bool biased, int64_t layers, double dropout,
                                      bool train, bool bidirectional) {
  const Tensors results = Stack(false, data, hx, params, biased, layers, bidirectional)
                              .of_packed(batch_sizes, train ? dropout : 0);
  if (!results.empty()) return {results[0], results[1]};
  return at::_ops::gru_data::redispatch(composite(), data, batch_sizes, hx, params, biased, layers, dropout,
                                        train, bidirectional);
}

}  // namespace metalops::ops
