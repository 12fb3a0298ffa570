// PyTorch has one accelerator, and takes us for it as soon as our name is registered. Its autograd engine
// then stops at an internal assertion on any CUDA tensor (pytorch/pytorch#161129). These hand the role back.
#pragma once

namespace metalops {

// From now on we are the accelerator only once `claim_accelerator` has been called, and not while it is lent.
// Throws if this build of PyTorch doesn't allow that.
void share_accelerator();

// Says that the program uses this device.
void claim_accelerator();

// Calls with true and false come in pairs, and may nest.
void lend_accelerator(bool lend);

}  // namespace metalops
