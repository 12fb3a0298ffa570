// Atomic sums. Every target has those of 32 bits; that of float64 needs 64-bit atomics.
module atomic;

__exported import lib.memory;

public void atomicAdd(Output<I32> memory, uint index, int value) {
  ((Atomic<int>*)memory.addressOf(index)).add(value);
}

// For floats that a device cannot add atomically. Repeating a compare-exchange takes quadratic time where many threads
// meet, so those that lose the first one merge their values: within a subgroup by a sum, and between subgroups by taking
// out what is there, putting in the total, and adding in the same way whatever that displaces. The `|` changes
// nothing, but without an integer op there, Mesa 22 fails to compile the exchange of a float64.
#define ADD_BY_EXCHANGE(Dtype, T, Word)                                                   \
  public void atomicAdd(Output<Dtype> memory, uint index, T value) {                      \
    let word = (Atomic<Word>*)memory.addressOf(index);                                    \
    let seen = word.load();                                                               \
    var waits = word.compareExchange(seen, bit_cast<Word>(bit_cast<T>(seen) + value)) != seen; \
    let minusZero = Word(1) << Word(8 * sizeof(T) - 1);                                   \
    var carried = minusZero;                                                              \
    while (waits) {                                                                       \
      let place = uint(memory.addressOf(index) / sizeof(T));                              \
      waits = place != WaveReadLaneFirst(place);                                          \
      let total = WaveActiveSum(waits ? T(0) : value);                                    \
      carried = WaveIsFirstLane() ? bit_cast<Word>(total) : carried;                      \
    }                                                                                     \
    while (carried != minusZero) {                                                        \
      let total = bit_cast<T>(word.exchange(minusZero)) + bit_cast<T>(carried);           \
      carried = word.exchange(bit_cast<Word>(total) | Word(memory.isNull));               \
    }                                                                                     \
  }

ADD_BY_EXCHANGE(F64, double, uint64_t)
#if ATOMIC_FLOAT32
public void atomicAdd(Output<F32> memory, uint index, float value) {
  ((Atomic<float>*)memory.addressOf(index)).add(value);
}
#else
// Metal never comes here: its compare-exchange may fail without saying so.
ADD_BY_EXCHANGE(F32, float, uint)
#endif
