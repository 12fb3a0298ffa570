struct SmoothL1Loss : IFunctor {
  T x, target, beta;
  T apply() {
    let gap = math::abs(x - target);
    return gap < beta ? math::divide(gap * gap, 2 * beta) : gap - beta / 2;
  }
}

struct SmoothL1Gradient : IFunctor {
  T x, target, grad, scale, beta;
  T apply() {
    let gap = x - target;
    return gap <= -beta ? -scale * grad : gap >= beta ? scale * grad : scale * grad * gap / beta;
  }
}
