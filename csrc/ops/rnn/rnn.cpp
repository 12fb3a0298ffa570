// LSTM and GRU cells, after their matrix products. PyTorch builds the layers from them.
#include "generated/rnn/rnn.h"

#include "kernels/copy.h"
#include "runtime/launch.h"

namespace metalops::ops {
namespace {

using at::Tensor;
using Optional = std::optional<Tensor>;

struct Cell {
  Cell(bool lstm, const Tensor& state) : lstm(lstm), dtype(state.scalar_type()) {
    TORCH_CHECK(state.dim() == 2, "Expected a 2-dimensional state, but got one of size ", state.sizes());
    batch = state.size(0);
    hidden = state.size(1);
  }

  Tensor output(int64_t blocks = 1) const { return new_tensor({batch, blocks * hidden}, dtype); }
  Tensor input(const Optional& tensor, int64_t blocks = 1) const {
    return checked(tensor, {batch, blocks * hidden});
  }
  Tensor bias(const Optional& tensor) const { return checked(tensor, {gates() * hidden}); }
  int64_t gates() const { return lstm ? 4 : 3; }

  Tensor checked(const Optional& tensor, c10::IntArrayRef sizes) const {
    if (!tensor || !tensor->defined()) return {};
    TORCH_CHECK(tensor->sizes() == sizes && tensor->scalar_type() == dtype, lstm ? "LSTM" : "GRU",
                " cell: expected a ", dtype, " tensor of size ", sizes, ", but got ", tensor->scalar_type(),
                " ", tensor->sizes());
    return tensor->contiguous();
  }

  void run(bool backward, const std::array<Tensor, 3>& outputs, const std::array<Tensor, 5>& inputs) const {
    Launch launch("ops/rnn/rnn");
    launch.type("Element", dtype).flag("Lstm", lstm).flag("Backward", backward);
    for (const Tensor& tensor : outputs) launch.write("outputs", tensor);
    for (const Tensor& tensor : inputs) launch.read("inputs", tensor);
    launch.u32("count", batch * hidden).divisor("hidden", hidden).run_threads(batch * hidden);
  }

  bool lstm;
  c10::ScalarType dtype;
  int64_t batch, hidden;
};

}  // namespace

std::tuple<Tensor, Tensor, Tensor> lstm_cell(const Tensor& input_gates, const Tensor& hidden_gates,
                                             const Tensor& cx, const Optional& input_bias,
                                             const Optional& hidden_bias) {
  const Cell cell(true, cx);
  const Tensor hy = cell.output(), cy = cell.output(), workspace = cell.output(4);
  cell.run(false, {hy, cy, workspace},
           {cell.input(input_gates, 4), cell.input(hidden_gates, 4), cell.input(cx), cell.bias(input_bias),
            cell.bias(hidden_bias)});
  return {hy, cy, workspace};
}

std::tuple<Tensor, Tensor, Tensor> lstm_cell_backward(const Optional& grad_hy, const Optional& grad_cy,
                                                      const Tensor& cx, const Tensor& cy,
                                                      const Tensor& workspace, bool has_bias) {
  const Cell cell(true, cx);
  const Tensor grad_gates = cell.output(4), grad_cx = cell.output();
  cell.run(
      true, {grad_gates, grad_cx},
      {cell.input(grad_hy), cell.input(grad_cy), cell.input(cx), cell.input(cy), cell.input(workspace, 4)});
  return {grad_gates, grad_cx, has_bias ? grad_gates.sum(0) : Tensor()};
}

std::tuple<Tensor, Tensor> gru_cell(const Tensor& input_gates, const Tensor& hidden_gates, const Tensor& hx,
                                    const Optional& input_bias, const Optional& hidden_bias) {
  const Cell cell(false, hx);
  const Tensor hy = cell.output(), workspace = cell.output(5);
  cell.run(false, {hy, workspace},
           {cell.input(input_gates, 3), cell.input(hidden_gates, 3), cell.input(hx), cell.bias(input_bias),
            cell.bias(hidden_bias)});
  return {hy, workspace};
}

std::tuple<Tensor, Tensor, Tensor, Tensor, Tensor> gru_cell_backward(const Tensor& grad_hy,
                                                                     const Tensor& workspace, bool has_bias) {
  const Cell cell(false, grad_hy);
  const Tensor grad_input = cell.output(3), grad_hidden = cell.output(3), grad_hx = cell.output();
  cell.run(true, {grad_input, grad_hidden, grad_hx}, {cell.input(grad_hy), cell.input(workspace, 5)});
  if (!has_bias) return {grad_input, grad_hidden, grad_hx, {}, {}};
  return {grad_input, grad_hidden, grad_hx, grad_input.sum(0), grad_hidden.sum(0)};
}

}  // namespace metalops::ops
