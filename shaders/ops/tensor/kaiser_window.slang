import lib.special;

struct KaiserWindow : IFunctor {
  T n, last, beta;
  T apply() {
    let argument = math::divide(2 * beta * math::sqrt(math::abs(n * (last - n))), last);
    return math::divide(special::besselI(0, argument), special::besselI(0, beta));
  }
}
