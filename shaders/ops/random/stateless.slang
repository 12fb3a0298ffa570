// Splits Philox keys: a new key is the block at one of an old key's next offsets.
import lib.memory;
import lib.philox;

struct Args {
  Output<U64> output;  // (split, key, 2)
  Input<U64> keys;     // (key, 2): a seed and an offset
  uint keyCount;
  uint count;
}

void kernel(uint group, uint lane) {
  let index = group * GroupSize + lane;
  if (index >= args.count) return;
  let key = index % args.keyCount;
  let offset = args.keys.loadBits(2 * key + 1) + index / args.keyCount;
  let words = Philox(args.keys.loadBits(2 * key), 0).block(uint(offset), uint(offset >> 32));
  args.output.storeBits(2 * index, uint64_t(words.y) << 32 | words.x);
  args.output.storeBits(2 * index + 1, uint64_t(words.w) << 32 | words.z);
}
