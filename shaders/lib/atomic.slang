// Atomic sums and extremes. Every target has those of 32 bits; the others need 64-bit atomics.
module atomic;

__exported import lib.memory;

public void atomicAdd(Output<I32> memory, uint index, int value) {
  ((Atomic<int>*)memory.addressOf(index)).add(value);
}

// Each keeps the larger number, or the smaller. It looks first, since few of many numbers change an extreme.
#define INTEGER_EXTREME(Dtype, T)                                                      \
  public void atomicExtreme(Output<Dtype> memory, uint index, T value, bool larger) {  \
    let word = (Atomic<T>*)memory.addressOf(index);                                    \
    if (larger && value > word.load()) word.max(value);                                \
    if (!larger && value < word.load()) word.min(value);                               \
  }
INTEGER_EXTREME(I32, int)
INTEGER_EXTREME(I64, int64_t)

// A float's bits are in its order as signed integers if it is positive, and in reverse as unsigned ones if negative. A
// NaN gets the sign with which it wins, and one that is there already stays.
#define FLOAT_EXTREME(Dtype, T, Signed, Unsigned, Infinity)                                         \
  public void atomicExtreme(Output<Dtype> memory, uint index, T value, bool larger) {               \
    let asSigned = (Atomic<Signed>*)memory.addressOf(index);                                        \
    let asUnsigned = (Atomic<Unsigned>*)memory.addressOf(index);                                    \
    let seen = asSigned.load();                                                                     \
    var bits = bit_cast<Signed>(value);                                                             \
    if ((bits & Signed.maxValue) > Infinity) bits = larger ? Signed.maxValue : Signed(-1);          \
    let isLarger = (bits & seen) < 0 ? bits < seen : bits > seen;                                   \
    if ((seen & Signed.maxValue) > Infinity || bits == seen || isLarger != larger) return;          \
    if (bits >= 0 && larger) asSigned.max(bits);                                                    \
    if (bits >= 0 && !larger) asSigned.min(bits);                                                   \
    if (bits < 0 && larger) asUnsigned.min(Unsigned(bits));                                         \
    if (bits < 0 && !larger) asUnsigned.max(Unsigned(bits));                                        \
  }
FLOAT_EXTREME(F32, float, int, uint, 0x7f800000)
FLOAT_EXTREME(F64, double, int64_t, uint64_t, 0x7ff0000000000000ll)

// For floats that a device cannot add atomically. Repeating a compare-exchange takes quadratic time where many threads
// meet, so those that lose the first one merge their values: within a subgroup by a sum, and between subgroups by
// taking out what is there, putting in the total, and adding in the same way whatever that displaces. The `|` changes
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
