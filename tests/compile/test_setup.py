"""How Dynamo finds our back end, and what we add to Inductor's settings and tables."""

import pytest
import torch
from torch._inductor import lowering
from torch._inductor.custom_graph_pass import CustomGraphPass

from support import DEVICE, check, output_of
from torch_metalops import _compat
from torch_metalops._compile import eager, passes

aten = torch.ops.aten


@pytest.mark.parametrize("installed", [False, True])
def test_the_back_end_is_found_by_name(installed):
    """An entry point is enough to import the package, and a source tree needs none."""
    code = f"""if True:
        import importlib.metadata as metadata
        ours = metadata.EntryPoint("metalops", "torch_metalops._compile:backend", "torch_dynamo_backends")
        metadata.entry_points = lambda **query: metadata.EntryPoints([ours] * {installed}).select(**query)
        import torch
        if not {installed}:
            import torch_metalops
        double = torch.compile(lambda x: x * 2, backend="metalops")
        print(double(torch.ones(2, device="metalops")).tolist())
    """
    assert output_of("-c", code) == "[2.0, 2.0]\n"


def replacing(old, new):
    def replace(graph):
        for node in graph.find_nodes(op="call_function", target=old):
            node.target = new

    return replace


def test_a_list_of_the_users_passes_runs_in_order():
    users = [replacing(aten.sin.default, aten.cos.default), replacing(aten.cos.default, aten.neg.default)]
    with torch._inductor.config.patch(post_grad_custom_post_pass=users):
        assert torch.compile(torch.sin)(torch.ones(2, device=DEVICE)).tolist() == [-1, -1]


@pytest.mark.skipif(not _compat.at_least("2.12"), reason="torch has no such passes")
def test_a_users_pass_may_ask_whether_it_is_inference():
    seen = []

    class Asks(torch._inductor.custom_graph_pass.CustomInferenceAwareGraphPass):
        def __call__(self, graph, is_inference):
            seen.append(is_inference)

        def uuid(self):
            return None

    torch.compile(torch.sin, options={"post_grad_custom_post_pass": Asks()})(torch.ones(2, device=DEVICE))
    assert seen == [True]


def test_the_caches_key_covers_each_of_the_users_passes():
    class Named(CustomGraphPass):
        def __init__(self, name):
            self.name = name

        def __call__(self, graph):
            pass

        def uuid(self):
            return self.name

    def key(*users):
        return passes.settings({"post_grad_custom_post_pass": users})["post_grad_custom_post_pass"].uuid()

    assert len({key(), key(Named("a")), key(Named("a"), Named("b")), None}) == 4
    assert key(Named("a"), print) is None


def test_ops_are_kept_whole_by_their_whole_name():
    assert aten.mvlgamma.default in eager.decompositions()
    assert not {aten.mm.default, aten.bernoulli.default, aten.nll_loss_forward.default} & eager.decompositions().keys()
    compiled = torch.compile(lambda x: x.mvlgamma(2), fullgraph=True)
    check(lambda x: x.mvlgamma(2) if x.is_cpu else compiled(x), torch.rand(5) + 1)


def test_no_foreach_op_is_left_for_inductor_to_make_in_place():
    assert lowering.inplaceable_foreach_ops and lowering.inplaceable_foreach_ops.keys() <= eager.decompositions().keys()


def test_inductors_tables_keep_none_of_our_fallbacks():
    op = aten.mv.default
    with torch._inductor.config.patch(force_disable_caches=True):
        product = torch.compile(torch.mv)(torch.ones(2, 3, device=DEVICE), torch.ones(3, device=DEVICE))
    assert product.tolist() == [3, 3]
    assert not any(op in table for table in (lowering.lowerings, lowering.fallbacks, lowering.needs_realized_inputs))
