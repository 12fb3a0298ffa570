// What `map` and `foreach` apply to each element. Its fields, all of the compute type T, are its inputs and scalars:
// the host's Functor names them, and gives `Functor` and `makeFunctor`.
typealias Number = T;

interface IFunctor {
  T apply();
  // Whether `map` raises the functor's fault for these inputs.
  bool fails() { return false; }
}
