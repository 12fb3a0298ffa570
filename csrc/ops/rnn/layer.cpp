// Only the product with the old state is left to each step: those for the input and for every weight's
// gradient take the whole sequence at once. Mirrors shaders/ops/rnn/product.slang, step.slang and
// step_backward.slang.
#include "ops/rnn/layer.h"

#include <bit>

#include "kernels/copy.h"
#include "kernels/matmul.h"
#include "runtime/chunking.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// A step with more multiply-adds than this, and more rows than a team has, leaves them to a tiled product.
// On an H100, fusing won at these, tied at twice the first, and lost at four times the second.
constexpr int64_t kMaxFusedWork = 1 << 28, kMaxFusedHalfWork = 1 << 26;
// A team's rows, and the elements of each that a thread loads at once.
constexpr int64_t kTeamRows = 8, kFewTeamRows = 4, kWidth = 4;
// Teams grow until each compute unit has this many threads. On an H100, half or twice as many were slower.
constexpr int64_t kThreadsPerUnit = 384;
// So many lanes read a whole cache line of float32.
constexpr int64_t kMinTeam = 8;

// Rows of a matrix, without the cost of a view.
Region rows_of(const Tensor& matrix, int64_t first, int64_t count) {
  if (!matrix.defined() || count == 0) return {};
  const int64_t stride = matrix.stride(0);
  return {reinterpret_cast<gpu::Address>(matrix.const_data_ptr()) + first * stride * matrix.element_size(),
          (count - 1) * stride + matrix.size(1), matrix.scalar_type()};
}

Tensor product_of(const Tensor& a, const Tensor& b, const Tensor& addend = {}) {
  const Tensor out = new_tensor({a.size(0), b.size(1)}, a.scalar_type());
  multiply_matrices(out, a, b, addend);
  return out;
}

// The rows of one step. Of these, the first `carried` come from the step before, and the first
// `continuing` go on to the step after, at `next`.
struct Step {
  int64_t first, batch;
  int64_t carried = 0, continuing = 0, next = 0;
};

std::vector<Step> steps_of(at::IntArrayRef batch_sizes, bool reversed) {
  std::vector<Step> steps;
  for (int64_t first = 0; const int64_t batch : batch_sizes)
    steps.push_back({std::exchange(first, first + batch), batch});
  if (reversed) std::ranges::reverse(steps);
  for (size_t i = 1; i < steps.size(); ++i) {
    steps[i].carried = steps[i - 1].continuing = std::min(steps[i].batch, steps[i - 1].batch);
    steps[i - 1].next = steps[i].first;
  }
  return steps;
}

// Multiplies each step's rows of `left` by `right`, which is [line, depth], for a launch of its cells.
class StepProduct {
 public:
  StepProduct(const Tensor& left, const Tensor& right, int64_t batch, int64_t hidden, bool backward)
      : left_(left), right_(right), hidden_(hidden), depth_(right.size(1)) {
    const gpu::Properties& gpu = properties();
    if (value_type(left.scalar_type()) != c10::kFloat ||
        (batch > kTeamRows &&
         batch * right.numel() > (left.element_size() == 2 ? kMaxFusedHalfWork : kMaxFusedWork))) {
      products_ = new_tensor({batch, right.size(0)}, left.scalar_type());
      return;
    }
    right_ = right.contiguous();
    const bool few = batch <= kFewTeamRows || gpu.has_few_registers() || gpu.subgroup_size < kTeamRows;
    rows_ = batch == 1 ? 1 : few ? kFewTeamRows : kTeamRows;
    units_ = backward ? 4 : 1;
    width_ = depth_ % kWidth == 0 && Region(right_).address % Chunking::kPackBytes == 0 ? kWidth : 1;
    const int64_t teams = ceil_div(batch, rows_) * ceil_div(hidden, units_);
    const int64_t wanted =
        std::min(ceil_div(kThreadsPerUnit * gpu.compute_units, teams), ceil_div(depth_, width_));
    // Each cell needs a thread.
    team_ = std::clamp<int64_t>(std::bit_ceil<uint64_t>(wanted), std::max(kMinTeam, rows_ * units_),
                                Launch::kGroupSize / 4);
    // A tile that is nearly square loads the least.
    while (down_ * rows_ < batch && 2 * down_ * down_ * rows_ <= 4 * Launch::kGroupSize / team_) down_ *= 2;
    across_ = Launch::kGroupSize / team_ / down_;
  }

  // Passes the product of `count` rows from `first` on, then the rest of the arguments, and runs.
  void run(Launch& launch, int64_t first, int64_t count, int64_t batch,
           c10::function_ref<void()> pass_the_rest) const {
    if (rows_ == 0 && count > 0)
      multiply_matrices(products_.narrow(0, 0, count), left_.narrow(0, first, count), right_.t());
    const int64_t tiles_across = ceil_div(hidden_, across_ * units_);
    launch.type("Element", left_.scalar_type()).constant("Rows", rows_).constant("Width", width_);
    launch.read("product.left", rows_ ? rows_of(left_, first, count) : Region(products_))
        .read("product.right", right_)
        .u32("product.rows", count)
        .u32("product.depth", depth_)
        .u32("product.hidden", hidden_)
        .u32("product.teamShift", std::countr_zero<uint64_t>(team_))
        .u32("product.acrossShift", std::countr_zero<uint64_t>(across_))
        .divisor("product.tilesAcross", tiles_across)
        .u32("batch", batch);
    pass_the_rest();
    if (rows_ == 0) return launch.run_threads(batch * hidden_);
    launch.operations(4.0 * round_up(count, rows_) * right_.numel());
    launch.run(tiles_across * ceil_div(batch, down_ * rows_), Launch::kGroupSize);
  }

 private:
  Tensor left_, right_, products_;
  int64_t hidden_, depth_;
  int64_t rows_ = 0, units_ = 1, width_ = 1, team_ = 1, down_ = 1, across_ = 1;
};

// What both passes know of one direction.
struct Direction {
  // The tensors that the forward pass keeps.
  static constexpr int64_t kKept = 4;

  Direction(const RecurrentLayer& layer, at::TensorList operands, int64_t number)
      : layer(layer),
        number(number),
        first_weight(1 + layer.states() + number * layer.weights()),
        steps(steps_of(layer.batch_sizes, number == 1)),
        input_weight(operands[first_weight]),
        state_weight(operands[first_weight + 1]),
        projection(layer.projected ? operands[first_weight + layer.weights() - 1] : Tensor()),
        hidden(state_weight.size(0) / layer.gates()),
        width(state_weight.size(1)) {}

  const RecurrentLayer& layer;
  int64_t number, first_weight;
  std::vector<Step> steps;
  Tensor input_weight, state_weight, projection;
  int64_t hidden, width;
  // A row for each of the input's. The states, and an LSTM's cells, are those before its step.
  Tensor gates, states, cells, unprojected;
  std::optional<StepProduct> product;
};

class Forward : public Direction {
 public:
  Forward(const RecurrentLayer& layer, at::TensorList operands, int64_t number, at::TensorList results)
      : Direction(layer, operands, number),
        output_(results[0].narrow(1, number * width, width)),
        final_states_(results[1][number]),
        final_cells_(layer.lstm ? results[2][number] : Tensor()),
        bias_(layer.biased ? operands[first_weight + 3].contiguous() : Tensor()) {
    const int64_t rows = output_.size(0);
    gates = product_of(operands[0], input_weight.t(), layer.biased ? operands[first_weight + 2] : Tensor());
    states = new_tensor({rows, width}, gates.scalar_type());
    cells = new_tensor({rows, hidden}, gates.scalar_type());
    if (layer.projected) unprojected = new_tensor({rows, hidden}, gates.scalar_type());
    for (const Step& step : steps) {
      const int64_t starting = step.batch - step.carried;
      for (int64_t s = 0; starting > 0 && s < layer.states(); ++s) {
        copy_on_device((s ? cells : states).narrow(0, step.first + step.carried, starting),
                       operands[1 + s][number].narrow(0, step.carried, starting));
      }
    }
    product.emplace(states, state_weight, layer.batch_sizes[0], hidden, false);
  }

  void run(const Step& step) const {
    const auto own = [&](const Tensor& matrix) { return rows_of(matrix, step.first, step.batch); };
    const int64_t ending = step.batch - step.continuing;
    Launch launch("ops/rnn/step");
    launch.flag("Lstm", layer.lstm)
        .write("gates", own(gates))
        .write("output", own(layer.projected ? unprojected : output_))
        .write("cells", own(cells))
        .read("states", own(states))
        .read("bias", bias_)
        .write("nextStates", rows_of(states, step.next, layer.projected ? 0 : step.continuing))
        .write("finalStates", rows_of(final_states_, 0, layer.projected ? 0 : step.batch))
        .write("nextCells", rows_of(cells, step.next, layer.lstm ? step.continuing : 0))
        .write("finalCells", rows_of(final_cells_, 0, step.batch));
    product->run(launch, step.first, step.batch, step.batch, [&] {
      launch.u32("continuing", step.continuing).u32("outputBlocks", layer.projected ? 1 : layer.directions);
    });
    if (!layer.projected) return;
    const Tensor state = output_.narrow(0, step.first, step.batch);
    multiply_matrices(state, unprojected.narrow(0, step.first, step.batch), projection.t());
    copy_on_device(states.narrow(0, step.next, step.continuing), state.narrow(0, 0, step.continuing));
    copy_on_device(final_states_.narrow(0, step.continuing, ending),
                   state.narrow(0, step.continuing, ending));
  }

 private:
  Tensor output_, final_states_, final_cells_, bias_;
};

class Backward : public Direction {
 public:
  Backward(const RecurrentLayer& layer, at::TensorList operands, int64_t number, at::TensorList kept,
           at::TensorList gradients)
      : Direction(layer, operands, number),
        grad_output_(gradients[0].narrow(1, number * width, width)),
        grad_final_(layer.lstm ? gradients[1][number] : Tensor()),
        carried_(gradients.back()[number].clone()) {
    gates = kept[0], states = kept[1], cells = kept[2], unprojected = kept[3];
    grad_gates_ = new_tensor(gates.sizes(), gates.scalar_type());
    grad_hidden_gates_ = layer.lstm ? grad_gates_ : new_tensor(gates.sizes(), gates.scalar_type());
    // With a projection, this gathers the whole gradient of each state.
    if (layer.projected) grad_output_ = grad_output_.clone(at::MemoryFormat::Contiguous);
    product.emplace(layer.projected ? grad_output_ : grad_hidden_gates_,
                    (layer.projected ? projection : state_weight).t(), layer.batch_sizes[0], hidden, true);
  }

  void run(const Step& step) const {
    const auto own = [&](const Tensor& matrix) { return rows_of(matrix, step.first, step.batch); };
    if (layer.projected) gather_state_gradient(step);
    Launch launch("ops/rnn/step_backward");
    launch.flag("Lstm", layer.lstm)
        .write("gradGates", own(grad_gates_))
        .write("gradHiddenGates", own(grad_hidden_gates_))
        .write("carried", carried_)
        .read("gates", own(gates))
        .read("cells", own(cells))
        .read("states", own(states))
        .read("gradOutput", layer.projected ? Region() : own(grad_output_))
        .read("gradFinal", grad_final_);
    product->run(launch, layer.projected ? step.first : step.next,
                 layer.projected ? step.batch : step.continuing, step.batch,
                 [&] { launch.u32("outputBlocks", layer.directions); });
  }

  // After the steps. The first states' gradients are there already, if wanted, for all directions to fill.
  void finish(const Tensor& input, const std::vector<bool>& wanted, Tensors& found) const {
    if (wanted[0]) found[0] = product_of(grad_gates_, input_weight, found[0]);
    for (const Step& step : steps) {
      const int64_t starting = step.batch - step.carried;
      if (!wanted[1] || starting == 0) continue;
      multiply_matrices(found[1][number].narrow(0, step.carried, starting),
                        grad_hidden_gates_.narrow(0, step.first + step.carried, starting), state_weight,
                        layer.lstm ? Tensor() : carried_.narrow(0, step.carried, starting));
    }
    if (layer.lstm && wanted[2]) copy_on_device(found[2][number], carried_);
    const int64_t w = first_weight, last = w + layer.weights() - 1;
    if (wanted[w]) found[w] = product_of(grad_gates_.t(), input);
    if (wanted[w + 1]) found[w + 1] = product_of(grad_hidden_gates_.t(), states);
    if (layer.biased && wanted[w + 2]) found[w + 2] = grad_gates_.sum(0);
    if (layer.biased && wanted[w + 3])
      found[w + 3] = layer.lstm && wanted[w + 2] ? found[w + 2].clone() : grad_hidden_gates_.sum(0);
    if (layer.projected && wanted[last]) found[last] = product_of(grad_output_.t(), unprojected);
  }

 private:
  void gather_state_gradient(const Step& step) const {
    const Tensor continuing = grad_output_.narrow(0, step.first, step.continuing);
    multiply_matrices(continuing, grad_gates_.narrow(0, step.next, step.continuing), state_weight,
                      continuing);
    if (const int64_t ending = step.batch - step.continuing) {
      grad_output_.narrow(0, step.first + step.continuing, ending)
          .add_(grad_final_.narrow(0, step.continuing, ending));
    }
  }

  Tensor grad_output_, grad_final_, carried_, grad_gates_, grad_hidden_gates_;
};

}  // namespace

// The directions take turns. They share no memory, so the GPU runs a step of each at once.
Tensors RecurrentLayer::forward(at::TensorList operands, Tensors& kept) const {
  const c10::ScalarType dtype = operands[0].scalar_type();
  Tensors results{new_tensor({operands[0].size(0), directions * operands[1].size(2)}, dtype)};
  for (int64_t s = 0; s < states(); ++s) results.push_back(new_tensor(operands[1 + s].sizes(), dtype));
  std::vector<Forward> passes;
  for (int64_t d = 0; d < directions; ++d) passes.emplace_back(*this, operands, d, results);
  for (size_t i = 0; i < batch_sizes.size(); ++i) {
    for (const Forward& pass : passes) pass.run(pass.steps[i]);
  }
  for (const Forward& pass : passes)
    kept.insert(kept.end(), {pass.gates, pass.states, pass.cells, pass.unprojected});
  return results;
}

Tensors RecurrentLayer::backward(at::TensorList operands, at::TensorList kept, at::TensorList gradients,
                                 const std::vector<bool>& wanted) const {
  Tensors dense, found(operands.size());
  for (const Tensor& gradient : gradients) dense.push_back(gradient.contiguous());
  std::vector<Backward> passes;
  for (int64_t d = 0; d < directions; ++d)
    passes.emplace_back(*this, operands, d, kept.slice(d * Direction::kKept), dense);
  for (size_t i = batch_sizes.size(); i-- > 0;) {
    for (const Backward& pass : passes) pass.run(pass.steps[i]);
  }
  for (int64_t s = 1; s <= states(); ++s) {
    if (wanted[s]) found[s] = new_tensor(operands[s].sizes(), operands[s].scalar_type());
  }
  for (const Backward& pass : passes) pass.finish(operands[0], wanted, found);
  return found;
}

}  // namespace metalops::ops
