"""What `import torch_metalops` costs a program that has imported torch."""

from support import output_of, run_python

MEASURE = """
import sys, time, torch
loaded, start = set(sys.modules), time.process_time()
import torch_metalops
print(time.process_time() - start, *set(sys.modules) - loaded)
"""


def test_it_prints_nothing():
    alone, with_ours = (run_python("-c", f"import {names}") for names in ("torch", "torch, torch_metalops"))
    assert (with_ours.returncode, with_ours.stdout, with_ours.stderr) == (0, alone.stdout, alone.stderr)


def test_it_is_quick():
    """In CPU time, since other tests run beside this one."""
    seconds, *modules = output_of("-c", MEASURE).split()
    assert not {"jsonschema", "sympy", "torch._dynamo", "torch._inductor", "torchgen", "yaml"} & set(modules)
    assert float(seconds) < 0.3
