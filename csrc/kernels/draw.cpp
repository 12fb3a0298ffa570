#include "kernels/draw.h"

#include "kernels/copy.h"
#include "runtime/chunking.h"

namespace metalops {
namespace {

bool is_packed(const at::Tensor& tensor) {
  return tensor.is_contiguous() && Region(tensor).address % Chunking::kPackBytes == 0;
}

// Unlike value_bits, lets a large number become infinite.
uint64_t parameter_bits(double value, c10::ScalarType real) {
  return real == c10::kDouble ? std::bit_cast<uint64_t>(value)
                              : std::bit_cast<uint32_t>(static_cast<float>(value));
}

}  // namespace

void draw(const at::Tensor& out, const Functor& distribution, const std::optional<at::Generator>& generator,
          const DrawOptions& options) {
  const Philox philox = Philox::next(generator);
  if (out.numel() == 0) return;
  const bool reads = options.input.defined();
  const at::Tensor input =
      !reads || is_packed(options.input) ? options.input : options.input.clone(c10::MemoryFormat::Contiguous);
  const at::Tensor target = is_packed(out) ? out : new_tensor(out.sizes(), out.scalar_type());
  const c10::ScalarType in = reads ? input.scalar_type() : c10::kFloat;
  const c10::ScalarType real =
      in == c10::kDouble || out.scalar_type() == c10::kDouble ? c10::kDouble : c10::kFloat;
  const bool wide = options.wide || out.element_size() == 8 || c10::elementSize(in) == 8;
  const Chunking chunks{1, out.numel(), wide ? 2 : 4, true};
  // With an input, a second load in flight keeps memory busy.
  const int64_t unroll = reads ? 2 : 1;
  const c10::ScalarType parameter = options.integers ? c10::kUInt64 : real;
  const auto [a, b] =
      options.integers.value_or(std::pair(parameter_bits(options.a, real), parameter_bits(options.b, real)));

  Launch launch("kernels/draw");
  distribution.plug_into(launch)
      .type("Out", out.scalar_type())
      .type("In", in)
      .type("Real", real)
      .type("Parameter", parameter)
      .flag("Reads", reads)
      .flag("Masks", options.mask.defined())
      .constant("Unroll", unroll)
      .write("output", target)
      .read("input", input)
      .write("mask", options.mask)
      .nested("philox", philox)
      .scalar_bits("scalars", a, parameter)
      .scalar_bits("scalars", b, parameter)
      .fault(distribution.options.fault)
      .nested("chunks", chunks)
      .run_threads(ceil_div(chunks.count(), unroll));
  if (!target.is_same(out)) copy_on_device(out, target);
}

}  // namespace metalops
