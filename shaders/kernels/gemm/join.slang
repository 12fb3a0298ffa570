// Adds up the partial sums of a product whose k was split, in a fixed order. Its tiles are single elements.
void kernel(uint group, uint lane) {
  let index = group * GroupSize + lane;
  let count = args.schedule.batches.value * args.schedule.m * args.schedule.n;
  if (index >= count) return;
  var sum = Sum(0);
  var at = index;
  for (uint k = 0; k < args.schedule.k; k += 4 * args.schedule.kPerSplit) {
    [ForceUnroll]
    for (uint i = 0; i < 4; i++, at += count) {
      if (k + i * args.schedule.kPerSplit < args.schedule.k) sum += args.schedule.partials.load(at);
    }
  }
  let element = Tile(index);
  finish(Row(element.batch, element.m), Column(element.batch, element.n), { sum });
}
