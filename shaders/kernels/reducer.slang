// What `reduce` and `scan` combine elements with. Its fields, all of the compute type T, are one element's inputs and
// the launch's scalars: the host's Reducer names them, and gives `Functor` and `makeFunctor`.
#include "lib/team.slang"

static const uint Fields = given::Fields;  // of the reducer's State
static const bool Indexed = given::Indexed;  // the second output gets `index`

typealias Number = T;
static const uint StateBytes = Fields * sizeof(T);

struct Result {
  T first;
  T second = T(0);
  uint index = 0;
}

interface IReducer {
  associatedtype State : IState;
  // The state of one element, which is number `index` along the reduced dimensions.
  State lift(uint index);
  // Here only the scalars have values.
  Result finish(State state);
}

typealias Accumulator = Functor.State;
