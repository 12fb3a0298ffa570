"""Run by `make _mac-kernels`, on the stand-in: has it compile the kernels that models spend their time in."""

import torch
from drivers import hot_kernels

for case, run in hot_kernels.cases():
    print(case, flush=True)
    run()
    torch.metalops.synchronize()  # which raises if one has failed
