"""Run by torchrun, as each of two processes."""

import copy

import torch
import torch.distributed as dist

import torch_metalops  # noqa: F401

DEVICE = "metalops"


def gradients_match_one_process(rank, **options):
    torch.manual_seed(0)
    alone = torch.nn.Sequential(torch.nn.Linear(6, 5), torch.nn.ReLU(), torch.nn.Linear(5, 2))
    alone.register_buffer("constant", torch.ones(2))
    model = copy.deepcopy(alone).to(DEVICE)
    with torch.no_grad():
        model[0].weight.add_(rank)  # rank 0's must win
    model = torch.nn.parallel.DistributedDataParallel(model, **options)
    for batch in torch.randn(3, 8, 6):  # the second step rebuilds the buckets
        model.zero_grad()
        alone.zero_grad()
        model(batch.chunk(2)[rank].to(DEVICE)).square().mean().backward()
        alone(batch).square().mean().backward()
        torch.testing.assert_close([p.grad.cpu() for p in model.parameters()], [p.grad for p in alone.parameters()])


def sparse_gradients_match_one_process(rank):
    torch.manual_seed(0)
    alone, rows = torch.nn.Embedding(9, 2, sparse=True), torch.tensor([[1, 4], [4, 7]])
    model = torch.nn.parallel.DistributedDataParallel(copy.deepcopy(alone).to(DEVICE))
    model(rows[rank].to(DEVICE)).square().mean().backward()
    alone(rows).square().mean().backward()
    torch.testing.assert_close(model.module.weight.grad.cpu().to_dense(), alone.weight.grad.to_dense())


def batch_norm_sees_every_batch(rank, dtype):
    torch.manual_seed(0)
    alone, x, grad = torch.nn.BatchNorm1d(3), (torch.randn(5, 3, 4) + 2).to(dtype), torch.randn(5, 3, 4).to(dtype)
    alone.weight.data.normal_()
    alone.bias.data.normal_()
    norm = torch.nn.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(alone)).to(DEVICE)
    mine = [slice(0, 2), slice(2, 5)][rank]
    part = x[mine].to(DEVICE).requires_grad_()
    got, want = norm(part), alone(x.requires_grad_())
    got.backward(grad[mine].to(DEVICE))
    want.backward(grad)
    for parameter in norm.parameters():
        dist.all_reduce(parameter.grad)
    ours = [got, part.grad, norm.weight.grad, norm.bias.grad, *norm.buffers()]
    cpus = [want[mine], x.grad[mine], alone.weight.grad, alone.bias.grad, *alone.buffers()]
    torch.testing.assert_close(ours, cpus, check_device=False)


def collectives(rank, group=None):
    def mine():
        return (torch.arange(4.0) + 10 * rank).to(DEVICE)

    total, parts, whole, half = mine(), [mine(), mine()], mine().repeat(2), mine()[:2]
    dist.all_reduce(total[::2], group=group, async_op=True).wait()
    assert total[::2].tolist() == [10, 14]
    dist.all_gather(parts, mine(), group)
    dist.all_gather_into_tensor(whole, mine(), group)
    assert torch.cat(parts).tolist() == whole.tolist() == [0, 1, 2, 3, 10, 11, 12, 13]
    dist.all_gather_into_tensor(row := torch.empty(1, 8, device=DEVICE), mine(), group)  # as SyncBatchNorm does
    assert row.tolist() == [whole.tolist()]
    dist.reduce_scatter_tensor(half, mine(), group=group)
    assert half.tolist() == [[10, 12], [14, 16]][rank]
    dist.gather(mine() + 1, parts if rank == 1 else None, 1, group)
    assert parts[1].tolist() == [10 + rank, 11 + rank, 12 + rank, 13 + rank]
    theirs = mine()
    exchange = [dist.P2POp(dist.isend, mine(), 1 - rank, group), dist.P2POp(dist.irecv, theirs, 1 - rank, group)]
    for work in dist.batch_isend_irecv(exchange):
        work.wait()
    assert theirs[0].item() == 10 * (1 - rank)
    names = [None, None]
    dist.all_gather_object(names, f"rank {rank}", group)
    assert names == ["rank 0", "rank 1"]
    dist.barrier(group)


dist.init_process_group()
on_cpu = torch.ones(1)
dist.all_reduce(on_cpu)
assert on_cpu.item() == 2
assert not torch.metalops._initialized
gradients_match_one_process(dist.get_rank())
gradients_match_one_process(dist.get_rank(), device_ids=[0], find_unused_parameters=True, gradient_as_bucket_view=True)
sparse_gradients_match_one_process(dist.get_rank())
batch_norm_sees_every_batch(dist.get_rank(), torch.float32)
batch_norm_sees_every_batch(dist.get_rank(), torch.float16)
collectives(dist.get_rank())
collectives(dist.get_rank(), dist.new_group(backend="gloo"))
print(f"rank {dist.get_rank()} agrees")
dist.destroy_process_group()
