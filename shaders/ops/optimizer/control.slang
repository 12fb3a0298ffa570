// What the fused optimizers share.
module control;

__exported import lib.math;
__exported import lib.memory;

// The host's StepControl. Each pointer may be null.
public struct StepControl<D : IDtype> {
  Input<F32> gradScale;
  Input<F32> foundInf;
  Input<D> rateTensor;
  Scalar<D> rateNumber;

  public property bool skips { get { return foundInf.loadOr(0, 0) == 1; } }
  public property float scale { get { return gradScale.loadOr(0, 1); } }
  public property D.Value rate { get { return rateTensor.loadOr(0, rateNumber.value); } }
}
