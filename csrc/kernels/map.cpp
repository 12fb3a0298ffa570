#include "kernels/map.h"

#include <ATen/ops/empty_strided.h>

#include "kernels/copy.h"
#include "runtime/chunking.h"

namespace metalops {
namespace {

constexpr size_t kMaxInputs = Functor::kMaxFields;
// Leaves room below 2^31 for the partial chunks at the ends of rows.
constexpr int64_t kMaxElements = int64_t{1} << 30;
// Without packs, a thread needs several loads in flight to keep memory busy.
constexpr int64_t kSingleElementsPerThread = 4;

// The CPU casts a number to the common dtype before the op: integers wrap, and floats may overflow.
uint64_t host_value_bits(const at::Tensor& number, c10::ScalarType common, bool wide) {
  const c10::Scalar value = number.item();
  if (common == c10::kBool) return value.toBool();
  if (common == c10::kDouble) return value_bits(value, common);
  if (common == c10::kComplexFloat)
    return std::bit_cast<uint64_t>(c10::complex<float>(value.toComplexDouble()));
  if (c10::isFloatingType(common)) {
    const float single = value.isFloatingPoint() || value.type() == c10::kUInt64
                             ? static_cast<float>(value.toDouble())
                             : static_cast<float>(value.toLong());
    if (wide || common == c10::kFloat) return std::bit_cast<uint32_t>(single);
    return std::bit_cast<uint32_t>(common == c10::kHalf ? float(c10::Half(single))
                                                        : float(c10::BFloat16(single)));
  }
  return value_bits(common == c10::kLong && value.type() != c10::kUInt64 ? value : number.to(common).item(),
                    common);
}

// Packs need the output to run along the innermost dimension, and each input to do so or to repeat.
int64_t choose_width(const Layout& layout, c10::ArrayRef<MapOperand> operands) {
  if (layout.dims.empty() || layout.dims[0].strides[0] != 1) return 1;
  size_t widest = 1;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (layout.dims[0].strides[i] > 1) return 1;
    if (!operands[i].value_bits) widest = std::max(widest, c10::elementSize(operands[i].dtype));
  }
  return Chunking::width_for(layout.dims[0].size, widest);
}

// Runs each half of the dimension that reaches furthest.
void map_in_halves(Layout layout, c10::ArrayRef<MapOperand> operands, c10::ScalarType common,
                   const Functor& functor, c10::ArrayRef<c10::Scalar> scalars) {
  Layout::Dim& dim = *std::ranges::max_element(layout.dims, {}, [](const Layout::Dim& d) {
    return (d.size - 1) * std::max<int64_t>(1, std::ranges::max(d.strides));
  });
  const int64_t size = dim.size, half = size > 256 ? round_up(size / 2, 64) : size / 2;
  dim.size = half;
  map(layout, operands, common, functor, scalars);
  c10::SmallVector<MapOperand, 5> rest(operands.begin(), operands.end());
  for (size_t i = 0; i < rest.size(); ++i)
    rest[i].address += half * dim.strides[i] * c10::elementSize(rest[i].dtype);
  dim.size = size - half;
  map(layout, rest, common, functor, scalars);
}

}  // namespace

void map(Layout layout, c10::ArrayRef<MapOperand> operands, c10::ScalarType common, const Functor& functor,
         c10::ArrayRef<c10::Scalar> scalars) {
  layout.collapse();
  if (layout.numel() == 0) return;
  const size_t inputs = operands.size() - 1;
  TORCH_INTERNAL_ASSERT(inputs <= kMaxInputs && scalars.size() <= 4);
  c10::SmallVector<Region, 5> regions;
  for (size_t i = 0; i <= inputs; ++i) {
    regions.emplace_back(operands[i].address, layout.span(i), operands[i].dtype);
    if (std::max(layout.numel(), regions[i].span) > kMaxElements) {
      return map_in_halves(layout, operands, common, functor, scalars);
    }
  }

  const int64_t width = choose_width(layout, operands);
  const Layout::Dim row = width > 1 ? layout.take() : Layout::Dim{};
  Chunking chunks{layout.numel(), row.size, width, rows_are_aligned(regions[0], layout, 0, width)};
  int64_t repeated = 0, on_host = 0, converted = (operands[0].dtype != common) << kMaxInputs;

  Launch launch("kernels/map");
  functor.plug_into(launch).type("Out", operands[0].dtype).type("Common", common).write("output", regions[0]);
  for (size_t i = 0; i < kMaxInputs; ++i) {
    if (i >= inputs || operands[i + 1].value_bits) {
      launch.type(kInputTypes[i], "Bool");
      on_host |= (i < inputs) << i;
      continue;
    }
    launch.type(kInputTypes[i], operands[i + 1].dtype).read("tensors", regions[i + 1]);
    converted |= (operands[i + 1].dtype != common) << i;
    if (width > 1 && row.strides[i + 1] == 0) {
      repeated |= 1 << i;
    } else {
      chunks.aligned &= rows_are_aligned(regions[i + 1], layout, i + 1, width);
    }
  }
  for (const MapOperand& operand : operands) {
    if (operand.value_bits) launch.scalar_bits("numbers", *operand.value_bits, common);
  }
  for (const c10::Scalar& scalar : scalars) launch.scalar("scalars", scalar, common);
  launch.fault(functor.options.fault);

  const int64_t unroll = width > 1 ? 1 : kSingleElementsPerThread;
  launch.nested("chunks", chunks)
      .indexer("rows", layout)
      .constant("Inputs", inputs)
      .constant("Scalars", scalars.size())
      .constant("Repeated", repeated)
      .constant("OnHost", on_host)
      .constant("Converted", converted)
      .constant("Rank", layout.rank())
      .constant("Unroll", unroll)
      .flag("OneRow", width > 1 && layout.dims.empty())
      .run_threads(ceil_div(chunks.count(), unroll));
}

c10::ScalarType compute_dtype(const at::TensorIteratorBase& iter) {
  // A half tensor and a complex number promote to complex32, which no kernel computes in.
  return iter.common_dtype() == c10::kComplexHalf ? c10::kComplexFloat : iter.common_dtype();
}

void map(const at::TensorIteratorBase& iter, c10::ScalarType common, const Functor& functor,
         c10::ArrayRef<c10::Scalar> scalars) {
  if (iter.numel() == 0) return;
  Layout layout(1 + functor.inputs);
  for (const int64_t size : iter.shape()) layout.dims.push_back({size, {}});
  c10::SmallVector<MapOperand, 5> operands;
  c10::SmallVector<at::Tensor, 1> too_wide_for_arguments;
  for (int i = 0; i <= functor.inputs; ++i) {
    if (i > 0 && iter.is_cpu_scalar(i) && common == c10::kComplexDouble) {
      too_wide_for_arguments.push_back(new_tensor({}, common).fill_(iter.tensor(i).item()));
      operands.push_back({common, Region(too_wide_for_arguments.back()).address});
      continue;
    }
    if (i > 0 && iter.is_cpu_scalar(i)) {
      operands.push_back({common, 0, host_value_bits(iter.tensor(i), common, functor.options.wide_scalars)});
      continue;
    }
    operands.push_back({iter.dtype(i), Region(iter.tensor_base(i)).address});
    for (int d = 0; d < iter.ndim(); ++d)
      layout.dims[d].strides[i] = iter.strides(i)[d] / iter.element_size(i);
  }
  if (iter.dtype(0) != c10::kComplexHalf) return map(std::move(layout), operands, common, functor, scalars);
  const at::Tensor& out = iter.tensor(0);
  const at::Tensor wide =
      at::empty_strided(out.sizes(), out.strides(), out.options().dtype(c10::kComplexFloat));
  operands[0] = {wide.scalar_type(), Region(wide).address};
  map(std::move(layout), operands, common, functor, scalars);
  out.copy_(wide);
}

at::TensorIterator pointwise(const at::Tensor& out, std::initializer_list<at::Tensor> inputs, Result result) {
  at::TensorIteratorConfig config;
  config.allow_cpu_scalars(true).promote_inputs_to_common_dtype(true).add_owned_output(out);
  for (const at::Tensor& input : inputs) config.add_owned_const_input(input);
  const at::Tensor& first = *inputs.begin();
  if ((result == Result::Real || result == Result::RealFloating) && first.is_complex()) {
    const c10::ScalarType real = c10::toRealValueType(first.scalar_type());
    TORCH_CHECK(!out.is_same(first), "An op with a real result cannot run in place on a complex tensor");
    TORCH_CHECK(!out.defined() || c10::canCast(real, out.scalar_type()), "result type ", real,
                " can't be cast to the desired output type ", out.scalar_type());
    if (!out.defined()) config.declare_static_dtype(real);
  } else if (result != Result::Boolean) {
    config.promote_integer_inputs_to_float(result == Result::Floating || result == Result::RealFloating)
        .cast_common_dtype_to_outputs(true)
        .enforce_safe_casting_to_output(true);
  } else if (!out.defined()) {
    config.declare_static_dtype(c10::kBool);
  }
  return config.build();
}

}  // namespace metalops
