"""Random ops have no CPU answer to match, so these test distributions, and what a seed promises."""

import math

import mpmath
import pytest
import torch
import torch.distributions as dist
import torch.nn.functional as F
from torch.utils.checkpoint import checkpoint

from support import DEVICE, NO_DRIVER, assert_same, output_of

COUNT = 20_001
FLOATING = [torch.float16, torch.bfloat16, torch.float32, torch.float64]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def blank(*shape, dtype=torch.float32):
    return torch.empty(shape or (COUNT,), dtype=dtype, device=DEVICE)


def assert_follows(values, cdf):
    """Kolmogorov and Smirnov's test, at the level of 1 in 1000."""
    values = values.cpu().double().flatten().sort().values
    ranks = (torch.arange(len(values)) + 0.5) / len(values)
    assert (cdf(values) - ranks).abs().max() < 1.95 / math.sqrt(len(values))


def assert_frequencies(values, probabilities):
    """Each value's count is within 4.5 standard deviations."""
    counts = values.cpu().long().flatten().bincount(minlength=len(probabilities))[: len(probabilities)]
    expected = torch.as_tensor(probabilities, dtype=torch.float64) * values.numel()
    assert ((counts - expected).abs() <= 4.5 * (expected * (1 - expected / values.numel())).sqrt()).all(), counts


def philox(seed, counter):
    key, words = [seed & 0xFFFFFFFF, seed >> 32], counter
    for _ in range(10):
        first, second = divmod(words[0] * 0xD2511F53, 2**32), divmod(words[2] * 0xCD9E8D57, 2**32)
        words = [second[0] ^ words[1] ^ key[0], second[1], first[0] ^ words[3] ^ key[1], first[1]]
        key = [(key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32]
    return words


def test_bits_are_philox():
    assert philox(0, [0] * 4) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]  # Random123's known answer
    seed, generator = 0x123456789ABCDEF, torch.Generator(DEVICE)
    generator.manual_seed(seed).set_offset(2**32 + 8)
    bits = blank(6, dtype=torch.int64).random_(-(2**63), None, generator=generator)
    assert bits.cpu().view(torch.uint32).tolist() == [word for i in range(3) for word in philox(seed, [i, 0, 8, 1])]


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize(
    ("method", "parameters", "law"),
    [
        ("uniform_", (-2.0, 3.0), dist.Uniform),
        ("normal_", (1.0, 3.0), dist.Normal),
        ("log_normal_", (0.5, 0.7), dist.LogNormal),
        ("exponential_", (2.5,), dist.Exponential),
        ("cauchy_", (1.0, 2.0), dist.Cauchy),
    ],
)
def test_continuous(method, parameters, law, dtype):
    assert_follows(getattr(blank(dtype=dtype), method)(*parameters), law(*parameters).cdf)


def test_neighbours_are_independent():
    values = torch.randn(COUNT, 8, device=DEVICE).cpu()
    for moments in (values, values.square()):
        assert (moments.t().corrcoef() - torch.eye(8)).abs().max() < 4.5 / math.sqrt(COUNT)


def test_uniform_stays_below_its_bound():
    values = torch.rand(COUNT, dtype=torch.bfloat16, device=DEVICE).cpu()
    assert values.min() >= 0 and values.max() == 1 - 2**-8


def test_normal_with_tensors_and_truncation():
    mean, std, standard = blank().fill_(2), blank().fill_(3), dist.Normal(0, 1).cdf
    for values in (torch.normal(mean, 3.0), torch.normal(2.0, std), torch.normal(mean, std)):
        assert_follows(values, dist.Normal(2, 3).cdf)
    assert_follows(
        torch.view_as_real(torch.randn(COUNT, dtype=torch.complex64, device=DEVICE)), dist.Normal(0, 0.5**0.5).cdf
    )
    low, high = standard(torch.tensor([-1.0, 2.0]))
    assert_follows(torch.nn.init.trunc_normal_(blank(), a=-1, b=2), lambda x: (standard(x) - low) / (high - low))


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int32, torch.int64, torch.float32], ids=str)
def test_integers(dtype):
    assert_frequencies(torch.randint(3, 10, (COUNT,), dtype=dtype, device=DEVICE), [0] * 3 + [1 / 7] * 7 + [0])
    assert_frequencies(blank(dtype=dtype).random_(4), [0.25] * 4 + [0])
    greatest = 2**24 if dtype.is_floating_point else torch.iinfo(dtype).max
    assert_follows(blank(dtype=dtype).random_(), lambda x: (x + 0.5) / (greatest + 1))
    assert_frequencies(blank(dtype=dtype).geometric_(0.3), [0] + [0.3 * 0.7**k for k in range(9)])


@pytest.mark.parametrize("size", [2**24, 2**24 + 1, 3 * 2**30])
def test_long_ranges_are_even(size):
    assert_follows(blank(dtype=torch.int32).random_(-(2**31), size - 2**31), lambda x: (x + 2**31) / size)


def test_bernoulli():
    assert_frequencies(blank(dtype=torch.bool).random_(), [0.5, 0.5])
    assert_frequencies(blank(dtype=torch.bool).bernoulli_(0.2), [0.8, 0.2])
    p = torch.tensor([0, 0.3, 1])
    for values in (torch.bernoulli(p.to(DEVICE).expand(COUNT, 3)), blank(COUNT, 3).bernoulli_(p.double())):
        for column, chance in zip(values.cpu().t(), p.tolist(), strict=True):
            assert_frequencies(column, [1 - chance, chance])


def test_randperm():
    assert torch.randperm(5000, device=DEVICE).cpu().sort().values.equal(torch.arange(5000))
    assert torch.randperm(0, device=DEVICE).shape == (0,)
    assert_follows(torch.randperm(COUNT, dtype=torch.float32, device=DEVICE)[:2000], lambda x: x / COUNT)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
def test_multinomial(dtype):
    weights = torch.tensor([0, 1, 4, 0, 3, 0], dtype=dtype, device=DEVICE)
    p = [0, 1 / 8, 4 / 8, 0, 3 / 8, 0]
    assert_frequencies(weights.multinomial(COUNT, replacement=True), p)
    assert_frequencies(weights.expand(2000, 6).multinomial(1), p)
    rows = torch.stack([weights.cpu(), weights.cpu().flip(0)]).to(DEVICE).multinomial(COUNT, replacement=True)
    assert_frequencies(rows[1], p[::-1])
    drawn = weights.expand(2000, 6).multinomial(3).cpu()
    assert (drawn.sort().values == torch.tensor([1, 2, 4])).all()
    assert_frequencies(drawn[drawn[:, 0] == 2, 1], [0, 1 / 4, 0, 0, 3 / 4])


@pytest.mark.parametrize("weights", [[1, -1.0], [1, math.nan], [1, math.inf], [0, 0.0]])
@pytest.mark.parametrize("samples", [1, 2])
def test_multinomial_refuses(weights, samples):
    with pytest.raises(RuntimeError, match="multinomial"):
        torch.tensor(weights, device=DEVICE).multinomial(samples, replacement=True).cpu()


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.uniform_(2, 1),
        lambda x: x.normal_(0, -1),
        lambda x: x.random_(3, 3),
        lambda x: x.bernoulli_(1.5),
        lambda x: (x + 2).bernoulli(),
        lambda x: x.long().uniform_(),
        lambda x: x.long().normal_(),
        lambda x: x.multinomial(4),
        lambda x: torch.poisson(-x),
        lambda x: x[:1].expand(3).uniform_(),
    ],
)
def test_errors(call):
    with pytest.raises(RuntimeError) as expected:
        call(torch.ones(3))
    with pytest.raises(expected.type):
        call(torch.ones(3, device=DEVICE)).cpu()


@pytest.mark.parametrize("dtype", FLOATING, ids=str)
def test_dropout(dtype):
    x = (torch.rand(11, 7, 15, 17) + 1).to(DEVICE, dtype, memory_format=torch.channels_last).requires_grad_()
    before = torch.metalops.dispatch_count()
    y = F.dropout(x, 0.75)
    assert torch.metalops.dispatch_count() == before + 1 and y.stride() == x.stride()
    kept = y.cpu() != 0
    assert_frequencies(kept, [0.75, 0.25])
    assert_same((y, *torch.autograd.grad(y, x, x)), [x.cpu() * kept * 4] * 2, rtol=0, atol=0)


def test_dropout_edges():
    x = (torch.rand(50, 41) + 1).to(DEVICE)
    for view in (x[1:], x[:, ::2], x[0, 0], x[:0], x[:1].expand(3, 41)):
        y, mask = torch.native_dropout(view, 0.5, True)
        assert_same(y, view.cpu() * mask.cpu() * 2)
    assert_same(torch.native_dropout(x, 1.0, True), (x * 0, x < 0))
    assert_same(torch.native_dropout(x, 0.5, False), (x, x > 0))
    planes = F.dropout2d(blank(40, 50, 2, 2).fill_(1), 0.5).cpu().flatten(2)
    assert (planes == planes[..., :1]).all() and planes.unique().tolist() == [0, 2]


def test_rrelu():
    x = torch.randn(COUNT).to(DEVICE).requires_grad_()
    y = F.rrelu(x, 0.1, 0.4, training=True)
    (slopes,) = torch.autograd.grad(y.sum(), x)
    assert_same(y, x * slopes)
    assert (slopes.cpu()[x.cpu() > 0] == 1).all()
    assert_follows(slopes.cpu()[x.cpu() < 0], dist.Uniform(0.1, 0.4, validate_args=False).cdf)
    assert_same(F.rrelu(x.detach().clone(), 0.1, 0.4, inplace=True), F.rrelu(x.cpu(), 0.1, 0.4))


def test_values_do_not_depend_on_strides():
    def drawn(out):
        return out.normal_(generator=torch.Generator(DEVICE).manual_seed(5))

    base = blank(9, 40).zero_()
    for out in (blank(13, 7).t(), blank(92)[1:].view(7, 13), base[1:8, 1:27:2]):
        assert_same(drawn(out), drawn(blank(7, 13)), rtol=0, atol=0)
    assert base.cpu().count_nonzero() == 7 * 13


def test_generators():
    generator = torch.Generator(DEVICE).manual_seed(7)
    assert generator.device == torch.device(DEVICE, 0) and generator.initial_seed() == 7

    def draw(generator=generator):
        return torch.rand(9, device=DEVICE, generator=generator).tolist()

    default_state, first = torch.metalops.get_rng_state(), draw()
    state, twin, second = generator.get_state(), generator.clone_state(), draw()
    assert first != second and draw(twin) == second == draw(generator.set_state(state))
    assert torch.metalops.get_rng_state().equal(default_state)
    for seed in (torch.manual_seed, torch.metalops.manual_seed, torch.metalops.manual_seed_all):
        seed(7)
        assert draw(None) == first
    with torch.random.fork_rng(device_type=DEVICE):
        assert draw(None) == second
    assert draw(None) == second
    with pytest.raises(RuntimeError, match="device type for generator"):
        draw(torch.Generator())
    with pytest.raises(RuntimeError, match="wrong size"):
        torch.metalops.set_rng_state(state[:8])


@pytest.mark.parametrize("use_reentrant", [False, True])
def test_checkpointing_replays_dropout(use_reentrant):
    x = blank(500).fill_(1).requires_grad_()
    y = checkpoint(F.dropout, x, use_reentrant=use_reentrant)
    y.sum().backward()
    assert_same(x.grad, y)


def test_seeding_opens_no_device():
    code = """
        torch.manual_seed(-3)
        torch.metalops.manual_seed(4)
        torch.Generator("metalops").manual_seed(5)
        print(torch_metalops._C.is_initialized(), torch.metalops.is_available())
    """
    assert output_of(code=code) == "False True\n"
    assert output_of(code=code, **NO_DRIVER) == "False False\n"


@pytest.mark.parametrize("shape", [0.2, 1.0, 7.5, 1e5])
def test_gamma(shape):
    assert_follows(dist.Gamma(blank().fill_(shape), 1).sample(), dist.Gamma(torch.tensor(shape).double(), 1).cdf)


def test_dirichlet():
    shares = dist.Dirichlet(torch.tensor([1.0, 2, 1], device=DEVICE)).sample((COUNT,))
    assert_follows(shares[:, 0], lambda x: 1 - (1 - x) ** 3)


def assert_counts_follow(values, law):
    """Spreading each count evenly over its step of the distribution function makes them all uniform."""
    values = values.cpu().long()
    mass = law.log_prob(torch.arange(int(values.max()) + 1).double()).exp()
    assert_follows(mass.cumsum(0)[values] - mass[values] * torch.rand(values.shape), lambda x: x)


@pytest.mark.parametrize("mean", [0, 0.3, 9.9, 10, 1e5])
def test_poisson(mean):
    assert_counts_follow(torch.poisson(blank().fill_(mean)), dist.Poisson(torch.tensor(mean).double()))


@pytest.mark.parametrize(("trials", "p"), [(5, 0.0), (5, 1.0), (19, 0.5), (20, 0.5), (100, 0.97), (100_000, 0.7)])
def test_binomial(trials, p):
    values = torch.binomial(blank().fill_(trials), blank(1).fill_(p))
    assert_counts_follow(values, dist.Binomial(trials, torch.tensor(p).double()))


CONCENTRATIONS = [0.01, 0.3, 1, 4, 50, 3000]


def slope_at_a_fixed_quantile(cdf, a, x):
    """By mpmath's derivatives: the CPU's own slopes are fits that are good to about 1e-3."""
    with mpmath.workdps(40):
        return float(
            -mpmath.diff(lambda a: cdf(a, x), a) / mpmath.diff(lambda x: cdf(a, x), x, relative=True, h=x * 1e-15)
        )


def test_gamma_gradient():
    a = torch.tensor(CONCENTRATIONS).repeat(6)
    x = torch._standard_gamma(a).clamp_min(1e-30)
    cdf = lambda a, x: mpmath.gammainc(a, 0, x, regularized=True)  # noqa: E731
    exact = torch.tensor([slope_at_a_fixed_quantile(cdf, *pair) for pair in zip(a.tolist(), x.tolist(), strict=True)])
    got = torch._standard_gamma_grad(a.to(DEVICE), x.to(DEVICE))
    assert_same(got, exact, rtol=1e-4, atol=0)
    assert_same(got, torch._standard_gamma_grad(a, x), rtol=2e-3, atol=0)


def test_dirichlet_gradient():
    a, b = torch.cartesian_prod(*[torch.tensor(CONCENTRATIONS[1:5])] * 2).t()
    x, total = dist.Beta(a, b).sample(), a + b
    exact = [
        slope_at_a_fixed_quantile(lambda a, x, b=b: mpmath.betainc(a, b, 0, x, regularized=True), a, x) / (1 - x)
        for a, b, x in zip(a.tolist(), b.tolist(), x.tolist(), strict=True)
    ]
    assert_same(torch._dirichlet_grad(*(t.to(DEVICE) for t in (x, a, total))), torch.tensor(exact), rtol=1e-4, atol=0)


def test_beta_draws_have_the_gradient_of_their_mean():
    a = torch.tensor(2.0, device=DEVICE, requires_grad=True)
    dist.Beta(a, a.detach() + 1).rsample([4000]).mean().backward()
    assert a.grad.item() == pytest.approx(3 / 25, rel=0.03)
