// A stand-in for <metal_stdlib>: the part of it that our kernels use, and nothing that Metal lacks. Clang
// reads it as C++ for OpenCL, which like MSL has vectors and address spaces, and no function pointers or
// exceptions. Functions have the specification's overloads and are not templates, so that an ambiguous call
// is ambiguous here.
// clang-format off
#pragma once

#include "lane.h"

#define thread __private
#define threadgroup __local
#define device __global
// OpenCL's own __constant would forbid copying a struct out of it, which Metal allows.
#define constant const __global
#define half Half
#pragma GCC poison double

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef unsigned long uint64_t;

#define EACH_SIGNED(X) X(char) X(short) X(int) X(long)
#define EACH_INTEGER(X) EACH_SIGNED(X) X(uchar) X(ushort) X(uint) X(ulong)
#define EACH_NUMBER(X) EACH_INTEGER(X) X(float)
#define EACH_WIDTH(X, T) X(T, 2) X(T, 3) X(T, 4)

template <class T, int N>
using Vector = T __attribute__((ext_vector_type(N)));
#define VECTOR(T, N) typedef Vector<T, N> T##N;
#define VECTORS(T) EACH_WIDTH(VECTOR, T)
EACH_NUMBER(VECTORS)
typedef uint2 packed_uint2 __attribute__((aligned(4)));
typedef uint4 packed_uint4 __attribute__((aligned(4)));
typedef float2 packed_float2 __attribute__((aligned(4)));
typedef float4 packed_float4 __attribute__((aligned(4)));

// Comparing vectors gives integers here, and these in Metal.
template <int N>
struct Bools {
  Bools() = default;
  template <class T>
  Bools(Vector<T, N> v) : x(v[0]), y(v[1]), z(v[2 % N]), w(v[3 % N]) {}
  bool operator[](int i) const { return i == 0 ? x : i == 1 ? y : i == 2 ? z : w; }
  bool x, y, z, w;
};
typedef Bools<2> bool2;
typedef Bools<3> bool3;
typedef Bools<4> bool4;

// Kernels only convert to and from it: they compute in float.
struct Half {
  Half() = default;
  explicit Half(float value) : bits(__builtin_ia32_vcvtps2ph(float4{value, 0, 0, 0}, 0)[0]) {}
  operator float() const { return __builtin_ia32_vcvtph2ps(Vector<short, 8>(bits))[0]; }
  short bits;
};

// A vector's constructor: from one number, or from numbers and vectors that fill it.
template <class T, int N>
struct Builder {
  template <class U>
  static constexpr int count(U*) {
    return 1;
  }
  template <class U, int M>
  static constexpr int count(Vector<U, M>*) {
    return M;
  }
  template <int M>
  static constexpr int count(Bools<M>*) {
    return M;
  }

  template <class U>
  void add(U number) {
    built[size++] = T(number);
  }
  template <class U, int M>
  void add(Vector<U, M> part) {
    for (int i = 0; i < M; ++i) add(part[i]);
  }
  template <int M>
  void add(Bools<M> part) {
    for (int i = 0; i < M; ++i) add(part[i]);
  }

  template <class... Parts>
  static Vector<T, N> from(Parts... parts) {
    constexpr int given = (count((Parts*)nullptr) + ...);
    static_assert(given == 1 || given == N, "a vector's constructor has the wrong number of elements");
    Builder builder;
    (builder.add(parts), ...);
    return given == 1 ? Vector<T, N>(builder.built[0]) : builder.built;
  }

  Vector<T, N> built;
  int size = 0;
};

namespace metal {

template <class T, ulong N>
struct array {
  thread T& operator[](ulong i) thread { return elements[i]; }
  threadgroup T& operator[](ulong i) threadgroup { return elements[i]; }
  const thread T& operator[](ulong i) const thread { return elements[i]; }
  constant T& operator[](ulong i) constant { return elements[i]; }
  T elements[N];
};

template <class To, class From>
To as_type(From from) {
  return __builtin_bit_cast(To, from);
}

#define BY_ELEMENT(T, N, value)                    \
  {                                                \
    T##N result;                                   \
    for (int i = 0; i < N; ++i) result[i] = value; \
    return result;                                 \
  }
#define UNARY(T, N, name) inline T##N name(T##N a) BY_ELEMENT(T, N, name(a[i]))
#define COMMON_VECTOR(T, N)                                                                         \
  inline T##N min(T##N a, T##N b) BY_ELEMENT(T, N, min(a[i], b[i])) inline T##N max(T##N a, T##N b) \
      BY_ELEMENT(T, N, max(a[i], b[i])) inline T##N clamp(T##N a, T##N low, T##N high) {            \
    return min(max(a, low), high);                                                                  \
  }                                                                                                 \
  inline T##N select(T##N a, T##N b, bool##N c) BY_ELEMENT(T, N, c[i] ? b[i] : a[i]) UNARY(T, N, abs)
#define COMMON(T)                      \
  inline T select(T a, T b, bool c) {  \
    return c ? b : a;                  \
  }                                    \
  inline T clamp(T a, T low, T high) { \
    return min(max(a, low), high);     \
  }                                    \
  EACH_WIDTH(COMMON_VECTOR, T)
#define INTEGER(T)                                                               \
  inline T min(T a, T b) {                                                       \
    return b < a ? b : a;                                                        \
  }                                                                              \
  inline T max(T a, T b) {                                                       \
    return a < b ? b : a;                                                        \
  }                                                                              \
  inline T abs(T a) {                                                            \
    return a < 0 ? -a : a;                                                       \
  }                                                                              \
  inline T popcount(T a) {                                                       \
    return __builtin_popcountl(ulong(a) << (64 - 8 * sizeof(T)));                \
  }                                                                              \
  inline T clz(T a) {                                                            \
    return a ? __builtin_clzl(ulong(a) << (64 - 8 * sizeof(T))) : 8 * sizeof(T); \
  }                                                                              \
  inline T ctz(T a) {                                                            \
    return a ? __builtin_ctzl(a) : 8 * sizeof(T);                                \
  }
EACH_INTEGER(INTEGER)
inline float min(float a, float b) {
  return __builtin_fminf(a, b);
}
inline float max(float a, float b) {
  return __builtin_fmaxf(a, b);
}
inline float abs(float a) {
  return __builtin_fabsf(a);
}
EACH_NUMBER(COMMON)
inline bool select(bool a, bool b, bool c) {
  return c ? b : a;
}

#define BOOLS(T, N)                  \
  inline bool all(bool##N v) {       \
    return v.x && v.y && v.z && v.w; \
  }                                  \
  inline bool any(bool##N v) {       \
    return v.x || v.y || v.z || v.w; \
  }
EACH_WIDTH(BOOLS, bool)
inline bool all(bool v) {
  return v;
}
inline bool any(bool v) {
  return v;
}

#define REAL(name, value)      \
  inline float name(float a) { \
    return value;              \
  }                            \
  UNARY(float, 2, name) UNARY(float, 3, name) UNARY(float, 4, name)
#define FROM_C(name) REAL(name, __builtin_##name##f(a))
FROM_C(sqrt) FROM_C(sin) FROM_C(cos) FROM_C(exp) FROM_C(exp2) FROM_C(log) FROM_C(log2) FROM_C(tanh)
FROM_C(floor) FROM_C(ceil) FROM_C(trunc) FROM_C(rint)
REAL(rsqrt, 1 / sqrt(a))
inline bool isnan(float a) {
  return a != a;
}
inline bool isinf(float a) {
  return __builtin_isinf(a);
}
inline bool isfinite(float a) {
  return __builtin_isfinite(a);
}
inline float fma(float a, float b, float c) {
  return __builtin_fmaf(a, b, c);
}
#define REAL_VECTOR(T, N)                                                    \
  inline T##N fma(T##N a, T##N b, T##N c)                                    \
      BY_ELEMENT(T, N, fma(a[i], b[i], c[i])) inline T dot(T##N a, T##N b) { \
    T sum = 0;                                                               \
    for (int i = 0; i < N; ++i) sum += a[i] * b[i];                          \
    return sum;                                                              \
  }
EACH_WIDTH(REAL_VECTOR, float)

// Only of 32 bits, and with no compare-exchange, since Metal's may fail for no reason.
enum memory_order { memory_order_relaxed };
template <class T>
struct atomic;
#define UPDATE(T, space, name, result)                                \
  inline T name(space atomic<T>* to, T value, memory_order) {         \
    const T before = to->value;                                       \
    to->value = result;                                               \
    return before;                                                    \
  }
#define ATOMICS(T, space)                                                                          \
  inline T atomic_load_explicit(space atomic<T>* from, memory_order) { return from->value; }       \
  inline void atomic_store_explicit(space atomic<T>* to, T value, memory_order) { to->value = value; } \
  UPDATE(T, space, atomic_exchange_explicit, value)                                                \
  UPDATE(T, space, atomic_fetch_add_explicit, before + value)
#define INTEGER_ATOMICS(T, space)                                     \
  ATOMICS(T, space)                                                   \
  UPDATE(T, space, atomic_fetch_or_explicit, before | value)          \
  UPDATE(T, space, atomic_fetch_min_explicit, min(before, value))     \
  UPDATE(T, space, atomic_fetch_max_explicit, max(before, value))
template <> struct atomic<int> { int value; };
template <> struct atomic<uint> { uint value; };
template <> struct atomic<float> { float value; };
INTEGER_ATOMICS(int, device) INTEGER_ATOMICS(int, threadgroup)
INTEGER_ATOMICS(uint, device) INTEGER_ATOMICS(uint, threadgroup)
ATOMICS(float, device)

    enum class mem_flags {
      mem_none,
      mem_device,
      mem_threadgroup,
      mem_texture = 4,
      mem_threadgroup_imageblock = 8
    };
constexpr mem_flags operator|(mem_flags a, mem_flags b) {
  return mem_flags(int(a) | int(b));
}
inline void threadgroup_barrier(mem_flags) {
  stand_in_barrier();
}
inline void simdgroup_barrier(mem_flags) {
  Exchange unused;
  stand_in_exchange(0, &unused);
}

// Not for 64-bit integers or bool.
#define ACROSS_LANES(T, name, start, step)                \
  inline T name(T own) {                                  \
    Exchange all;                                         \
    stand_in_exchange(as_type<uint>(own), &all);          \
    T result = start;                                     \
    for (uint lane = 0; lane < 32; ++lane) {              \
      const T value = as_type<T>(uint(all.values[lane])); \
      if (all.active >> lane & 1) result = step;          \
    }                                                     \
    return result;                                        \
  }
#define SUBGROUP(T)                                                     \
  inline T simd_shuffle(T own, ushort lane) {                           \
    Exchange all;                                                       \
    stand_in_exchange(as_type<uint>(own), &all);                        \
    return as_type<T>(lane < 32 ? uint(all.values[lane]) : 0xdeadbeef); \
  }                                                                     \
  ACROSS_LANES(T, simd_sum, 0, result + value)                          \
  ACROSS_LANES(T, simd_prefix_exclusive_sum, 0, lane < all.own_lane ? result + value : result) \
  ACROSS_LANES(T, simd_broadcast_first, own, lane == ctz(all.active) ? value : result) \
  ACROSS_LANES(T, simd_min, own, min(result, value))                    \
  ACROSS_LANES(T, simd_max, own, max(result, value))
SUBGROUP(int)
SUBGROUP(uint) SUBGROUP(float)

struct simd_vote {
  typedef ulong vote_t;
  explicit operator vote_t() const { return lanes; }
  vote_t lanes;
};
inline simd_vote simd_ballot(bool own) {
  Exchange all;
  stand_in_exchange(own, &all);
  simd_vote vote{0};
  for (uint lane = 0; lane < 32; ++lane) vote.lanes |= (all.active >> lane & all.values[lane] & 1) << lane;
  return vote;
}
inline bool simd_any(bool own) {
  return simd_ballot(own).lanes != 0;
}

// Apple's thread_elements is a longer vector, so a float2 can't be assigned to it there either.
template <class T, int Columns, int Rows>
struct simdgroup_matrix;
template <>
struct simdgroup_matrix<float, 8, 8> {
  typedef float Elements[2];
  thread Elements& thread_elements() thread { return elements; }

 private:
  alignas(float2) Elements elements;
};

inline void simdgroup_multiply_accumulate(thread simdgroup_matrix<float, 8, 8>& result, simdgroup_matrix<float, 8, 8> a,
                                          simdgroup_matrix<float, 8, 8> b, simdgroup_matrix<float, 8, 8> c) {
  stand_in_multiply(a.thread_elements(), b.thread_elements(), c.thread_elements());
  result = c;
}

}  // namespace metal
