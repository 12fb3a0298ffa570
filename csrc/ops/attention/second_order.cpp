// Attention's backward pass under create_graph=True, from ops that autograd can differentiate again. Unlike
// the fused kernels, it needs memory for all the scores.
#include <ATen/TensorOperators.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/_safe_softmax.h>
#include <ATen/ops/_scaled_dot_product_fused_attention_overrideable_backward_ops.h>
#include <ATen/ops/arange.h>

#include "generated/attention/attention.h"
#include "ops/attention/attention.h"

namespace metalops::ops {
namespace {

using at::Tensor;
using Gradients = std::tuple<Tensor, Tensor, Tensor, Tensor>;

// As in shaders/ops/attention/problem.slang, on the low 32 bits of int64 elements.
Tensor scramble(const Tensor& bits, const Tensor& key) {
  const auto mix = [](const Tensor& wide, int64_t shift, int64_t factor) {
    const Tensor x = wide.bitwise_and(UINT32_MAX);
    return x.bitwise_xor(x.bitwise_right_shift(shift)) * factor;
  };
  return mix(mix(mix(bits, 16, 0x21f0aaad).bitwise_xor(key), 15, 0x735a2d97), 15, 0x9e3779b1)
      .bitwise_and(UINT32_MAX);
}

// What the forward pass multiplied each weight by.
Tensor dropout_factors(const Tensor& weights, const Tensor& seed, float dropped) {
  const int64_t plane = weights.size(-2) * weights.size(-1);
  const Tensor heads = at::arange(weights.numel() / plane, seed.options()).unsqueeze(1);
  const Tensor high = seed.bitwise_right_shift(32);
  const Tensor bits = scramble(at::arange(plane, seed.options()) + scramble(heads + seed, high),
                               scramble(heads + high, seed));
  return bits.ge(static_cast<int64_t>(dropped * 0x1p24f) << 8).view(weights.sizes()).to(c10::kFloat) /
         (1 - dropped);
}

Gradients differentiable_backward(const Tensor& grad_out, const Tensor& query, const Tensor& key,
                                  const Tensor& value, const Tensor& mask, double dropout_p, bool causal,
                                  const Tensor& seed, std::optional<double> given_scale) {
  const int64_t heads_per_key = size_at(query, -3) / size_at(key, -3);
  const auto repeat_heads = [&](const Tensor& t) {
    return (heads_per_key > 1 ? t.repeat_interleave(heads_per_key, -3) : t).to(c10::kFloat);
  };
  const auto sum_heads = [&](const Tensor& t) {
    return (heads_per_key > 1 ? t.unflatten(-3, {-1, heads_per_key}).sum(-3) : t).to(key.scalar_type());
  };
  const double scale = given_scale.value_or(1 / std::sqrt(query.size(-1)));
  const Tensor q = query.to(c10::kFloat), k = repeat_heads(key), grad = grad_out.to(c10::kFloat);

  Tensor scores = q.matmul(k.mT()) * scale;
  if (mask.defined()) scores = scores + mask;
  if (causal) {
    const Tensor future = q.new_ones({q.size(-2), k.size(-2)}, q.options().dtype(c10::kBool)).triu(1);
    scores = scores.masked_fill(future, -std::numeric_limits<double>::infinity());
  }
  const Tensor weights = at::_safe_softmax(scores, -1);
  const Tensor kept = dropout_p > 0 ? weights * dropout_factors(weights, seed, dropout_p) : weights;
  const Tensor weighted = kept * grad.matmul(repeat_heads(value).mT());
  const Tensor grad_scores = weighted - weights * weighted.sum(-1, true);
  return {(grad_scores.matmul(k) * scale).to(query.scalar_type()),
          sum_heads(grad_scores.mT().matmul(q) * scale), sum_heads(kept.mT().matmul(grad)),
          mask.defined() ? grad_scores.sum_to_size(mask.sizes()).to(mask.scalar_type()) : Tensor()};
}

}  // namespace

Gradients second_order_backward(const Tensor& grad_out, const Tensor& query, const Tensor& key,
                                const Tensor& value, const Tensor& mask, std::array<bool, 4> wanted,
                                const Tensor& out, const Tensor& logsumexp, const Tensor& cum_seq_q,
                                const Tensor& cum_seq_k, c10::SymInt max_q, c10::SymInt max_k,
                                double dropout_p, bool causal, const Tensor& seed, const Tensor& offset,
                                std::optional<double> scale) {
  const auto tracked = [](const Tensor& t) { return t.defined() && t.requires_grad(); };
  if (at::GradMode::is_enabled() && grad_out.defined() &&
      (tracked(grad_out) || tracked(query) || tracked(key) || tracked(value) || tracked(mask))) {
    return differentiable_backward(grad_out, query, key, value, mask, dropout_p, causal, seed, scale);
  }
  const at::AutoDispatchBelowADInplaceOrView below;
  return at::_ops::_scaled_dot_product_fused_attention_overrideable_backward::call(
      grad_out, query, key, value, mask, wanted, out, logsumexp, cum_seq_q, cum_seq_k, std::move(max_q),
      std::move(max_k), dropout_p, causal, seed, offset, scale);
}

}  // namespace metalops::ops
