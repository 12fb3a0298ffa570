#include "ops/sort/rows.h"

#include <ATen/ops/gather.h>

#include <bit>

#include "kernels/copy.h"
#include "runtime/launch.h"

namespace metalops::ops {
namespace {

using at::Tensor;

// A digit is a byte.
constexpr int64_t kRadix = 256;
// On an H100 the network sorts 16384 rows of 512 in 365 us, and radix passes in 642. It takes 342 us to find
// their 8 largest, and radix select 171.
constexpr int64_t kMaxSortedByNetwork = 512, kMaxSelectedByNetwork = 256;
constexpr int64_t kNetworkTile = 1024;
// The keys that a thread of a radix sort holds, beside as many positions and slots. With half as many, 2^24
// floats take 31% longer on an H100. Intel's compiler spills at 64.
int64_t key_bytes_per_thread() {
  return properties().has_few_registers() ? 48 : 64;
}
// Each subgroup has a count of each digit in shared memory: 16 KiB for these.
constexpr int64_t kMaxSubgroups = 16;
// A row of up to so many tiles needs no scan of their counts: each group adds them up. On an H100 that saves
// a third of the time at 75 tiles, and nothing at 245.
constexpr int64_t kMaxUnsummedTiles = 128;
// The longest row that one group selects in, where there are rows for every unit and where there aren't.
constexpr int64_t kMaxWholeRow = 1 << 17, kMaxWholeRowOfFew = 1 << 14;
// A longer row is cut into spans. Each group adds up the tallies of those before its own.
constexpr int64_t kMinSpan = 4096, kMaxSpans = 1024;
// About what a key costs in a step of the network, a radix pass and a look at it, in operations.
constexpr double kStepCost = 16, kPassCost = 160, kLookCost = 30;

uint64_t infinity_bits(c10::ScalarType dtype) {
  return c10::isFloatingType(dtype) ? element_bits(INFINITY, dtype) : 0;
}

struct Rows {
  Rows(const Tensor& input, bool descending)
      : input(input), descending(descending), columns(input.size(-1)), count(input.numel() / columns) {}

  // Passes the `input` and its `order`.
  Launch& pass_to(Launch& launch) const {
    const c10::ScalarType dtype = input.scalar_type();
    const uint64_t sign = uint64_t{1} << (8 * passes() - 1);
    const bool signed_integer = c10::isIntegralType(dtype, false) && c10::isSignedType(dtype);
    return launch.type("Bits", bits_type(passes()))
        .type("KeyType", bits_type(key_size()))
        .flag("Floating", input.is_floating_point())
        .read("input", input)
        .u64("order.infinity", infinity_bits(dtype))
        .u64("order.flipped", (signed_integer ? sign : 0) ^ (descending ? 2 * sign - 1 : 0));
  }

  int64_t passes() const { return input.element_size(); }
  int64_t key_size() const { return std::max<int64_t>(input.element_size(), 4); }

  const Tensor& input;
  bool descending;
  int64_t columns, count;
};

void sort_by_network(const Tensor& values, const Tensor& indices, const Rows& rows, const Choice& choice) {
  const int64_t shift = std::bit_width<uint64_t>(rows.columns - 1);
  Launch launch("ops/sort/network");
  launch.constant("Tile", kNetworkTile).write("values", values).write("indices", indices);
  rows.pass_to(launch)
      .u32("choice.kind", choice.kind)
      .u32("choice.rank", choice.rank)
      .u32("rows", rows.count)
      .u32("columns", rows.columns)
      .u32("spanShift", shift)
      .operations(kStepCost * (rows.count << shift) * shift * (shift + 1) / 2)
      .run(ceil_div(rows.count, kNetworkTile >> shift));
}

void sort_by_radix(const Tensor& values, const Tensor& indices, const Rows& rows) {
  const int64_t group_size =
      std::min<int64_t>(Launch::kGroupSize, kMaxSubgroups * properties().subgroup_size);
  const int64_t most_items = key_bytes_per_thread() / rows.key_size(), elements = rows.input.numel();
  if (rows.columns <= most_items * group_size) {
    Launch launch("ops/sort/radix_row");
    launch.constant("Items", most_items).write("values", values).write("indices", indices);
    return rows.pass_to(launch)
        .u32("columns", rows.columns)
        .u32("items", ceil_div(rows.columns, group_size))
        .operations(kPassCost * rows.passes() * elements)
        .run(rows.count, group_size);
  }

  const int64_t items = ceil_div(rows.columns, ceil_div(rows.columns, most_items * group_size) * group_size);
  const int64_t tiles = ceil_div(rows.columns, items * group_size);
  const bool summed = tiles > kMaxUnsummedTiles, spare = rows.passes() > 1;
  const Tensor spare_values = spare ? new_tensor({elements}, values.scalar_type()) : Tensor();
  const Tensor spare_positions = spare ? new_tensor({elements}, c10::kInt) : Tensor();
  Tensor counts = new_tensor({rows.count, tiles, kRadix}, c10::kInt);
  // Wide integers are mostly indices, whose high digits are all zero.
  const Tensor needed =
      rows.passes() > 2 && !rows.input.is_floating_point() ? new_tensor({}, c10::kInt).zero_() : Tensor();
  for (int64_t pass = 0; pass < rows.passes(); ++pass) {
    for (const bool counting : {true, false}) {
      if (summed && !counting) counts.cumsum_(1, c10::kInt);
      Launch launch("ops/sort/radix_pass");
      launch.constant("Items", most_items)
          .flag("Counting", counting)
          .write("values", values)
          .write("indices", indices)
          .write("spareValues", spare_values)
          .write("sparePositions", spare_positions)
          .write("counts", counts)
          .write("needed", needed);
      rows.pass_to(launch)
          .u32("columns", rows.columns)
          .u32("items", items)
          .u32("pass", pass)
          .u32("summed", summed)
          .divisor("tiles", tiles)
          .operations((counting ? kLookCost : kPassCost) * elements)
          .run(rows.count * tiles, group_size);
    }
  }
}

// Leaves several elements unsorted, but equal ones in order.
void select_by_radix(const Tensor& values, const Tensor& indices, const Rows& rows, const Choice& choice) {
  const bool split =
      rows.columns > (rows.count >= properties().compute_units ? kMaxWholeRow : kMaxWholeRowOfFew);
  const int64_t span = split ? std::max(kMinSpan, ceil_div(rows.columns, kMaxSpans)) : rows.columns;
  const int64_t spans = ceil_div(rows.columns, span), steps = rows.passes() + 2;
  const Tensor histograms =
      split ? new_tensor({rows.count, rows.passes(), kRadix + 1}, c10::kInt).zero_() : Tensor();
  const Tensor tallies = split ? new_tensor({rows.count, spans, 2}, c10::kInt) : Tensor();
  for (int64_t step = 0; step < (split ? steps : 1); ++step) {
    Launch launch("ops/sort/select");
    launch.flag("Split", split)
        .write("values", values)
        .write("indices", indices)
        .write("histograms", histograms)
        .write("tallies", tallies);
    rows.pass_to(launch)
        .u32("choice.kind", choice.kind)
        .u32("choice.rank", choice.rank)
        .u32("columns", rows.columns)
        .u32("span", span)
        .u32("step", step)
        .divisor("spans", spans)
        .operations(kLookCost * (split ? 2 : steps) * rows.input.numel())
        .run(rows.count * spans, kRadix);
  }
}

}  // namespace

void choose_in_rows(const Tensor& values, const Tensor& indices, const Tensor& input, const Choice& choice) {
  const Rows rows(input, choice.descending);
  const int64_t wanted = values.size(-1);
  if (rows.columns <= (wanted == rows.columns ? kMaxSortedByNetwork : kMaxSelectedByNetwork))
    return sort_by_network(values, indices, rows, choice);
  if (wanted == rows.columns) return sort_by_radix(values, indices, rows);
  if (wanted == 1) return select_by_radix(values, indices, rows, choice);

  const Tensor chosen = new_tensor(values.sizes(), values.scalar_type());
  const Tensor positions = new_tensor(values.sizes(), c10::kLong),
               order = new_tensor(values.sizes(), c10::kLong);
  select_by_radix(chosen, positions, rows, choice);
  choose_in_rows(values, order, chosen, choice);
  Tensor out = indices;
  at::gather_out(out, positions, -1, order);
}

}  // namespace metalops::ops
