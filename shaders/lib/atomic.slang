// Atomic updates of 32-bit elements, which is all that every target has.
module atomic;

__exported import lib.memory;

public void atomicAdd(Output<I32> memory, uint index, int value) {
  ((Atomic<int>*)memory.addressOf(index)).add(value);
}

public void atomicAdd(Output<F32> memory, uint index, float value) {
#if ATOMIC_FLOAT32
  ((Atomic<float>*)memory.addressOf(index)).add(value);
#else
  // Metal never comes here: its compare-exchange may fail without saying so.
  let word = (Atomic<uint>*)memory.addressOf(index);
  uint seen = word.load();
  uint expected;
  do {
    expected = seen;
    seen = word.compareExchange(expected, asuint(asfloat(expected) + value));
  } while (seen != expected);
#endif
}
