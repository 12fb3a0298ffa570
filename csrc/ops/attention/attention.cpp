// Fused scaled_dot_product_attention: which calls are fused, and by which kernel.
#include "ops/attention/attention.h"

#include <ATen/Context.h>
#include <ATen/ExpandUtils.h>
#include <ATen/SDPBackend.h>
#include <ATen/native/transformers/attention.h>
#include <ATen/ops/empty_strided.h>

#include "generated/attention/attention.h"
#include "kernels/copy.h"
#include "ops/attention/tiling.h"

namespace metalops::ops {
namespace {

using at::Tensor;

constexpr int64_t kMaxHeadSize = 256;

// Up to this many queries, a tile would be nearly empty.
constexpr int64_t kMaxDecodeQueries = 8;
// Up to this many keys, a second launch costs more than one group takes to read them.
constexpr int64_t kMaxUnsplitKeys = 1024;
constexpr int64_t kMinKeysPerSplit = 256;
constexpr int64_t kMaxSplits = 64;
// A group that takes several heads is as good as two. It does so only where there are more than enough: on an
// H100, 16,384 keys then took 34 µs for 47, but 4,096 took 6 µs longer.
constexpr int64_t kDecodeGroupsPerUnit = 4, kGroupsPerUnitToShare = 3;
// The heads that a group takes have at most so many columns in all.
constexpr int64_t kMaxSharing = 4, kMaxSharedColumns = 512;
// Packs of keys that a lane has in flight, and lanes that join a column's splits.
constexpr int64_t kPacksInFlight = 4, kMergingTeam = 8;
// These may be a compiler's fake tensors, with symbolic sizes.
bool can_fuse(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask,
              double dropout_p, bool grouped) {
  const int64_t rank = query.dim();
  const c10::ScalarType dtype = query.scalar_type();
  if (!contains(dtype_set(c10::kFloat, c10::kHalf, c10::kBFloat16), dtype)) return false;
  if (rank < 2 || !(dropout_p >= 0 && dropout_p < 1)) return false;
  for (const Tensor* tensor : {&query, &key, &value}) {
    if (tensor->is_nested() || tensor->dim() != rank || tensor->scalar_type() != dtype) return false;
    if (tensor->sym_numel() == 0 || tensor->sym_size(-1) > kMaxHeadSize) return false;
  }
  const auto q = query.sym_sizes(), k = key.sym_sizes(), v = value.sym_sizes();
  if (q[rank - 1] != k[rank - 1] || k[rank - 2] != v[rank - 2]) return false;
  for (int64_t d = 0; d < rank - 2; ++d) {
    const bool shared = d == rank - 3 && (grouped || k[d] == 1) && q[d] % k[d] == 0;
    if (k[d] != v[d] || (q[d] != k[d] && !shared)) return false;
  }
  if (!mask.defined()) return true;
  if (mask.dim() > rank || !contains(dtype_set(c10::kBool, c10::kFloat, dtype), mask.scalar_type()))
    return false;
  for (int64_t d = 1; d <= mask.dim(); ++d) {
    if (mask.sym_size(-d) != 1 && mask.sym_size(-d) != (d == 1 ? k[rank - 2] : q[rank - d])) return false;
  }
  return true;
}

// PyTorch has neither a batching rule nor a forward derivative for the fused op, and predicts its results
// rightly only in four dimensions with dense rows.
bool suits_transforms(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& mask) {
  if (c10::impl::tls_is_dispatch_key_included(c10::DispatchKey::FuncTorchDynamicLayerBackMode)) return false;
  const auto is_dual = [](const Tensor& t) { return t.defined() && t._fw_grad(0).defined(); };
  return !is_dual(mask) && std::ranges::none_of(std::array{&query, &key, &value}, [&](const Tensor* t) {
    const bool traced = t->key_set().has(c10::DispatchKey::Python);
    return is_dual(*t) || (traced && (t->dim() != 4 || t->sym_stride(-1) != 1));
  });
}

// Whether a thread's loops over tiles and their columns stay within a driver's cap. The backward pass streams
// the queries of every head that shares a key.
bool fits_loop_limit(const Tensor& query, const Tensor& key, const Tensor& value) {
  constexpr int64_t kOtherTurnsPerTile = 32;
  const int64_t limit = properties(query.device().index()).loop_limit;
  if (!limit) return true;
  const c10::SymInt sharing = query.dim() > 2 ? query.sym_size(-3) / key.sym_size(-3) : 1;
  const c10::SymInt streamed = key.sym_size(-2).max(query.sym_size(-2) * sharing);
  const c10::SymInt width = query.sym_size(-1).max(value.sym_size(-1)).max(AttentionTiling::kPortableTile);
  return streamed * (width + kOtherTurnsPerTile) < limit * AttentionTiling::kPortableTile;
}

at::DimVector with_columns(const Tensor& tensor, int64_t columns) {
  at::DimVector sizes(tensor.sizes());
  sizes.back() = columns;
  return sizes;
}

Attention describe(const Tensor& query, const Tensor& key, const Tensor& value, Tensor mask, double dropout_p,
                   bool causal, std::optional<double> scale) {
  TORCH_CHECK(can_fuse(query, key, value, mask, dropout_p, true) &&
                  !(mask.defined() && mask.scalar_type() == c10::kBool),
              "metalops has no fused attention for these arguments; call scaled_dot_product_attention");
  if (mask.defined() && query.dim() > 4) mask = mask.expand(with_columns(query, key.size(-2))).flatten(0, -4);
  Attention problem{as_heads(query),
                    as_heads(key),
                    as_heads(value),
                    mask,
                    {},
                    causal,
                    static_cast<float>(scale.value_or(1 / std::sqrt(query.size(-1)))),
                    static_cast<float>(dropout_p)};
  for (const Tensor* tensor : {&problem.query, &problem.key, &problem.value}) problem.include(*tensor);
  return problem;
}

// Ordered in memory as `like` is, so that the model's transpose back needs no copy. Tracing expects that too.
Tensor new_heads(const Tensor& like, int64_t columns) {
  const at::DimVector sizes = with_columns(like, columns);
  if (like.dim() == 4) {
    const std::vector<int64_t> strides = at::infer_dense_strides(sizes, like.strides());
    if (strides.back() == 1) return at::empty_strided(sizes, strides, like.options());
  }
  return new_tensor(sizes, like.scalar_type());
}

// Gives Team, the lanes that share a row, and passes the problem.
Launch& pass_in_teams(Launch& launch, const Attention& problem, bool scores, int64_t* team = nullptr) {
  const int64_t width = problem.power_of_two_width();
  const int64_t lanes =
      std::min<int64_t>(width * problem.query.element_size() / 16, properties().subgroup_size);
  if (team) *team = lanes;
  return problem.pass_to(launch.constant("Team", lanes), width, scores);
}

// How many heads a group takes, so that it reads each key once for them all.
int64_t heads_in_group(const Attention& problem, int64_t most_splits) {
  const gpu::Properties& gpu = properties();
  if (stride_at(problem.mask, -3) || gpu.has_few_registers()) return 1;
  const int64_t groups = problem.heads() * problem.queries() * most_splits;
  int64_t sharing = std::min(kMaxSharing, kMaxSharedColumns / problem.power_of_two_width());
  while (sharing > 1 &&
         (problem.heads_per_key() % sharing || groups / sharing < kGroupsPerUnitToShare * gpu.compute_units))
    --sharing;
  return sharing;
}

void decode(const Attention& problem, const Tensor& output, const Tensor& logsumexp) {
  const gpu::Properties& gpu = properties();
  const int64_t count = problem.heads() * problem.queries(), keys = problem.keys();
  const int64_t most_splits = keys <= kMaxUnsplitKeys ? 1 : std::min(keys / kMinKeysPerSplit, kMaxSplits);
  const int64_t sharing = heads_in_group(problem, most_splits);
  const int64_t wanted = kDecodeGroupsPerUnit * gpu.compute_units / std::min<int64_t>(sharing, 2);
  const int64_t splits = std::min(most_splits, ceil_div(wanted, count / sharing));
  const Tensor partials =
      splits > 1 ? new_tensor({count, splits, output.size(-1) + 2}, c10::kFloat) : Tensor();
  // With at most 8 subgroups, their sums fit in 17 KiB.
  const int64_t group_size = std::min<int64_t>(Launch::kGroupSize, 8 * gpu.subgroup_size);
  int64_t team;
  Launch launch("ops/attention/decode");
  pass_in_teams(launch, problem, true, &team)
      .nested("output", Heads::output(output))
      .write("logSumExps", logsumexp)
      .write("partials", partials);
  const int64_t packs =
      problem.power_of_two_width() * problem.query.element_size() / Chunking::kPackBytes / team;
  launch.constant("Sharing", sharing).constant("Unroll", ceil_div(kPacksInFlight, packs));
  launch.operations(2.0 * count * keys * (problem.query.size(-1) + output.size(-1)));
  launch.u32("splits", splits).u32("keysPerSplit", ceil_div(keys, splits));
  launch.run(count / sharing * splits, group_size);
  if (splits == 1) return;
  const int64_t merging = std::min<int64_t>(kMergingTeam, gpu.subgroup_size);
  Launch merge("ops/attention/merge");
  merge.constant("MaxSplits", kMaxSplits).constant("Team", merging);
  problem.pass_to(merge, kMaxHeadSize, false).nested("output", Heads::output(output));
  merge.write("logSumExps", logsumexp).read("partials", partials).u32("splits", splits);
  merge.run_threads(count * output.size(-1) * merging);
}

}  // namespace

int64_t fused_sdp_choice(const Tensor& query, const Tensor& key, const Tensor& value,
                         const std::optional<Tensor>& attn_mask, double dropout_p, bool,
                         std::optional<double>, bool enable_gqa) {
  // Whichever fused back end a program asks for, it means ours.
  const at::Context& context = at::globalContext();
  const bool wanted = context.userEnabledOverrideableSDP() || context.userEnabledFlashSDP() ||
                      context.userEnabledMemEfficientSDP() || context.userEnabledCuDNNSDP();
  const Tensor mask = attn_mask.value_or(Tensor());
  if (wanted && can_fuse(query, key, value, mask, dropout_p, enable_gqa) &&
      (!context.userEnabledMathSDP() ||
       (suits_transforms(query, key, value, mask) && fits_loop_limit(query, key, value))))
    return static_cast<int64_t>(at::SDPBackend::overrideable);
  TORCH_CHECK(context.userEnabledMathSDP(), "No viable backend for scaled_dot_product_attention was found: ",
              "metalops cannot fuse this call, and the math backend is turned off");
  return static_cast<int64_t>(at::SDPBackend::math);
}

std::tuple<Tensor, Tensor, Tensor, Tensor, c10::SymInt, c10::SymInt, Tensor, Tensor, Tensor> fused_attention(
    const Tensor& query, const Tensor& key, const Tensor& value, const std::optional<Tensor>& attn_bias,
    double dropout_p, bool is_causal, bool, std::optional<double> scale) {
  Attention problem = describe(query, key, value, attn_bias.value_or(Tensor()), dropout_p, is_causal, scale);
  if (dropout_p > 0) problem.seed = new_tensor({}, c10::kLong).random_();
  const Tensor result = new_heads(query, value.size(-1)), output = problem.include(as_heads(result));
  const Tensor logsumexp = new_tensor(query.sizes().slice(0, query.dim() - 1), c10::kFloat);
  if (problem.queries() <= kMaxDecodeQueries && dropout_p == 0) {
    decode(problem, output, logsumexp);
  } else {
    AttentionTiling::with_best(problem, false, [&](const AttentionTiling& tiling) {
      Launch launch("ops/attention/forward");
      launch.flag("MaskedByKey", problem.mask.defined() && !stride_at(problem.mask, -2));
      tiling.pass_to(launch).nested("output", Heads::output(output)).write("logSumExps", logsumexp);
      tiling.run(launch, problem.heads(), problem.queries());
    });
  }
  // A compiled graph saves the seed and the offset, so both must be tensors even when they are unused.
  const Tensor seed = dropout_p > 0 ? problem.seed : new_tensor({}, c10::kLong);
  return {result, logsumexp, {}, {}, problem.queries(), problem.keys(), seed, seed, {}};
}

std::tuple<Tensor, Tensor, Tensor, Tensor> fused_attention_backward(
    const Tensor& grad_out, const Tensor& query, const Tensor& key, const Tensor& value,
    const Tensor& attn_bias, std::array<bool, 4> wanted, const Tensor& out, const Tensor& logsumexp,
    const Tensor&, const Tensor&, int64_t, int64_t, double dropout_p, bool is_causal,
    const Tensor& philox_seed, const Tensor&, std::optional<double> scale) {
  if (!grad_out.defined()) return {};
  Attention problem = describe(query, key, value, attn_bias, dropout_p, is_causal, scale);
  const int64_t count = problem.heads() * problem.queries();
  for (const Tensor* tensor : {&grad_out, &out}) {
    TORCH_CHECK(
        tensor->sizes().equals(with_columns(query, value.size(-1))) && tensor->dtype() == query.dtype(),
        "attention's output and its gradient don't match its inputs");
  }
  TORCH_CHECK(logsumexp.numel() == count && logsumexp.scalar_type() == c10::kFloat &&
                  (dropout_p == 0 || (philox_seed.numel() == 1 && philox_seed.scalar_type() == c10::kLong)),
              "attention's backward pass needs the logsumexp and the seed of its forward pass");
  if (dropout_p > 0) problem.seed = philox_seed;
  const Tensor grad = problem.include(as_heads(grad_out)), output = problem.include(as_heads(out));

  const Tensor statistics = new_tensor({count, 2}, c10::kFloat), dense_logsumexp = logsumexp.contiguous();
  int64_t team;
  Launch delta("ops/attention/delta");
  pass_in_teams(delta, problem, false, &team)
      .nested("gradOutput", Heads::input(grad))
      .nested("output", Heads::input(output));
  delta.read("logSumExps", dense_logsumexp).write("statistics", statistics).run_threads(count * team);

  const auto run = [&](const Tensor& grad_rows, const Tensor& grad_value, const Tensor& grad_scores) {
    const bool by_key = grad_value.defined();
    AttentionTiling::with_best(problem, true, [&](const AttentionTiling& tiling) {
      Launch launch("ops/attention/backward");
      tiling.pass_to(launch).flag("RowsAreKeys", by_key).flag("GradMask", grad_scores.defined());
      launch.nested("gradOutput", Heads::input(grad))
          .nested("gradRows", Heads::output(as_heads(grad_rows)))
          .nested("gradValue", Heads::output(by_key ? as_heads(grad_value) : Tensor()))
          .read("statistics", statistics)
          .write("gradScores", grad_scores);
      tiling.run(launch, problem.heads() / (by_key ? problem.heads_per_key() : 1), grad_rows.size(-2));
    });
  };
  Tensor grad_query, grad_key, grad_value, grad_mask;
  if (wanted[1] || wanted[2]) {
    grad_key = new_heads(key, key.size(-1));
    grad_value = new_heads(value, value.size(-1));
    run(grad_key, grad_value, {});
  }
  if (wanted[3] && attn_bias.defined())
    grad_mask = new_tensor(with_columns(query, problem.keys()), c10::kFloat).zero_();
  if (wanted[0] || grad_mask.defined()) {
    grad_query = new_heads(query, query.size(-1));
    run(grad_query, {}, grad_mask);
  }
  if (grad_mask.defined()) grad_mask = grad_mask.sum_to_size(attn_bias.sizes()).to(attn_bias.scalar_type());
  return {grad_query, grad_key, grad_value, grad_mask};
}

}  // namespace metalops::ops
