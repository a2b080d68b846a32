#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include <cstdint>
#include <cstring>
#include <type_traits>

// Arithmetic on N floats at once. Each lane computes the same bits at any register width, so AVX2
// and AVX-512 agree. ERELONG_ISA names the instruction set that this file is being compiled for.

#define ERELONG_INLINE [[gnu::always_inline]] inline
#define ERELONG_LAMBDA __attribute__((always_inline))
#define ERELONG_UNROLL _Pragma("GCC unroll 16")

namespace erelong::kernels::ERELONG_ISA {

#if defined(__AVX512F__)
inline constexpr int kRegisterWidth = 16;
#elif defined(__AVX2__)
inline constexpr int kRegisterWidth = 8;
#else
inline constexpr int kRegisterWidth = 4;
#endif

template <class T, int kWidth>
struct RegisterOf {
  using Type [[gnu::vector_size(sizeof(T) * kWidth)]] = T;
};

/// a × b + c, rounded once where the processor can.
template <class Register>
ERELONG_INLINE Register fused(Register a, Register b, Register c) {
#ifdef __AVX512F__
  if constexpr (sizeof(Register) == sizeof(__m512)) return _mm512_fmadd_ps(a, b, c);
#endif
#ifdef __AVX2__
  if constexpr (sizeof(Register) == sizeof(__m256)) return _mm256_fmadd_ps(a, b, c);
#endif
#if defined(__AVX2__) || defined(__aarch64__)
  if constexpr (sizeof(Register) == sizeof(float)) return __builtin_fmaf(a, b, c);
#endif
  return a * b + c;
}

template <int N>
struct Pack {
  static constexpr int kWidth = N < kRegisterWidth ? N : kRegisterWidth;
  static constexpr int kCount = N / kWidth;
  using Register = typename RegisterOf<float, kWidth>::Type;
  using Integers = typename RegisterOf<std::int32_t, kWidth>::Type;

  Register part[kCount];

  Pack() = default;
  ERELONG_INLINE Pack(float all) {
    ERELONG_UNROLL for (int i = 0; i < kCount; ++i) part[i] = all - Register{};
  }

  // GCC would copy the whole through memory, in pieces too small to be read back quickly.
  ERELONG_INLINE Pack(const Pack& other) { *this = other; }
  ERELONG_INLINE Pack& operator=(const Pack& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    ERELONG_UNROLL for (int i = 0; i < kCount; ++i) part[i] = other.part[i];
    return *this;
  }

  template <class Function, class... Packs>
  ERELONG_INLINE static Pack map(Function function, const Packs&... packs) {
    Pack result;
    ERELONG_UNROLL for (int i = 0; i < kCount; ++i) result.part[i] = function(packs.part[i]...);
    return result;
  }

  ERELONG_INLINE friend Pack operator+(const Pack& a, const Pack& b) {
    return map([](Register x, Register y) { return x + y; }, a, b);
  }
  ERELONG_INLINE friend Pack operator-(const Pack& a, const Pack& b) {
    return map([](Register x, Register y) { return x - y; }, a, b);
  }
  ERELONG_INLINE friend Pack operator*(const Pack& a, const Pack& b) {
    return map([](Register x, Register y) { return x * y; }, a, b);
  }
  ERELONG_INLINE friend Pack operator/(const Pack& a, const Pack& b) {
    return map([](Register x, Register y) { return x / y; }, a, b);
  }
  ERELONG_INLINE friend Pack mul_add(const Pack& a, const Pack& b, const Pack& c) {
    return map([](Register x, Register y, Register z) { return fused(x, y, z); }, a, b, c);
  }
  ERELONG_INLINE friend Pack if_at_most(const Pack& a, const Pack& b, const Pack& yes,
                                        const Pack& no) {
    return map([](Register x, Register y, Register p, Register q) { return x <= y ? p : q; }, a, b,
               yes, no);
  }
  ERELONG_INLINE friend Pack magnitude(const Pack& a) {
    constexpr std::int32_t kAllButSign = 0x7fffffff;
    return map([](Register x) { return Register(Integers(x) & kAllButSign); }, a);
  }
  /// A float whose bits are those of `a`, shifted left.
  ERELONG_INLINE friend Pack shift_bits(const Pack& a, int places) {
    return map([places](Register x) { return Register(Integers(x) << places); }, a);
  }
  /// True when no lane is NaN or above `bound` in size. May be false when several come close.
  ERELONG_INLINE friend bool surely_within(const Pack& a, float bound) {
    Pack squares = a * a;
    ERELONG_UNROLL for (int i = kCount - 1; i > 0; --i) squares.part[(i - 1) / 2] +=
        squares.part[i];
    return !any(!(squares.part[0] <= bound * bound / 2));
  }
  ERELONG_INLINE friend bool differ(const Pack& a, const Pack& b) {
    Integers unequal = a.part[0] != b.part[0];
    ERELONG_UNROLL for (int i = 1; i < kCount; ++i) unequal |= a.part[i] != b.part[i];
    return any(unequal);
  }

  ERELONG_INLINE static bool any(Integers truths) {
#ifdef __AVX512F__
    if constexpr (kWidth == 16)
      return _mm512_test_epi32_mask(__m512i(truths), __m512i(truths)) != 0;
#endif
#ifdef __AVX2__
    if constexpr (kWidth == 8) return _mm256_movemask_ps(__m256(truths)) != 0;
#endif
    return (truths[0] | truths[1] | truths[2] | truths[3]) != 0;
  }
};

/// One lane is a plain float, which mixes with any Pack by broadcasting.
template <int N>
using Lanes = std::conditional_t<N == 1, float, Pack<N>>;

ERELONG_INLINE float mul_add(float a, float b, float c) { return fused(a, b, c); }
/// `no` when either is NaN.
ERELONG_INLINE float if_at_most(float a, float b, float yes, float no) { return a <= b ? yes : no; }
ERELONG_INLINE float magnitude(float a) { return __builtin_fabsf(a); }
ERELONG_INLINE float shift_bits(float a, int places) {
  return __builtin_bit_cast(float, __builtin_bit_cast(std::uint32_t, a) << places);
}
ERELONG_INLINE bool surely_within(float a, float bound) { return magnitude(a) <= bound; }
ERELONG_INLINE bool differ(float a, float b) { return a != b; }

/// `b` when either is NaN.
template <class A, class B>
ERELONG_INLINE auto smaller(const A& a, const B& b) {
  return if_at_most(a, b, a, b);
}
template <class A, class B>
ERELONG_INLINE auto larger(const A& a, const B& b) {
  return if_at_most(b, a, a, b);
}

template <int N>
ERELONG_INLINE Lanes<N> load(const float* from) {
  if constexpr (N == 1) {
    return *from;
  } else {
    Pack<N> result;
    ERELONG_UNROLL for (int i = 0; i < Pack<N>::kCount; ++i) {
      typename Pack<N>::Register part;
      std::memcpy(&part, from + i * Pack<N>::kWidth, sizeof(part));
      result.part[i] = part;
    }
    return result;
  }
}

template <int N>
ERELONG_INLINE void store(float* to, const Lanes<N>& lanes) {
  if constexpr (N == 1) {
    *to = lanes;
  } else {
    // Unlike memcpy, this tells the compiler that only floats change.
    using Unaligned [[gnu::aligned(sizeof(float))]] = typename Pack<N>::Register;
    ERELONG_UNROLL for (int i = 0; i < Pack<N>::kCount; ++i) {
      *reinterpret_cast<Unaligned*>(to + i * Pack<N>::kWidth) = lanes.part[i];
    }
  }
}

/// The sum of eight lanes, in one order on every instruction set.
ERELONG_INLINE float total(const Pack<8>& eight) {
  using Four = RegisterOf<float, 4>::Type;
#ifdef __AVX2__
  const Four four = _mm256_castps256_ps128(eight.part[0]) + _mm256_extractf128_ps(eight.part[0], 1);
#else
  const Four four = eight.part[0] + eight.part[1];
#endif
  return (four[0] + four[2]) + (four[1] + four[3]);
}

/// e to the x, to a few units in the last place; x is clamped so that the result is normal.
template <class V>
ERELONG_INLINE V exponential(const V& x) {
  constexpr float kLog2E = 1.44269504F;
  constexpr float kLn2High = 0.693359375F;
  constexpr float kLn2Low = -2.12194440e-4F;
  // Adding 1.5 × 2²³ rounds to a whole number, and leaves it (plus the bias) in the lowest bits.
  constexpr float kRounder = 12582912.0F + 127;
  constexpr int kMantissaBits = 23;
  const V clamped = smaller(larger(x, -80.0F), 80.0F);
  const V rounded = mul_add(clamped, kLog2E, kRounder);
  const V twos = rounded - kRounder;
  const V rest = mul_add(twos, -kLn2Low, mul_add(twos, -kLn2High, clamped));
  V series = mul_add(rest, 1.0F / 720, 1.0F / 120);
  series = mul_add(series, rest, 1.0F / 24);
  series = mul_add(series, rest, 1.0F / 6);
  series = mul_add(series, rest, 0.5F);
  series = mul_add(series, rest, 1.0F);
  return mul_add(series, rest, 1.0F) * shift_bits(rounded, kMantissaBits);
}

}  // namespace erelong::kernels::ERELONG_ISA
