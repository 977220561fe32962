"""The few array operations that models.py needs, and a step function, for each peer."""
import os
import timeit

import numpy as np

TINY, RATE = 1e-6, 1e-4


def initial(model):
    rng = np.random.default_rng(0)
    return {k: (m + s * rng.standard_normal(shape)).astype("float32") for k, (shape, m, s) in model.spec().items()}


def onednn_linear(torch, compiled):
    """Returns x @ w + b through oneDNN, with gradients and without, or Nones unless that clearly beats PyTorch's BLAS, as it does MKL on AMD CPUs."""
    if not torch.backends.mkldnn.is_available():
        return None, None

    def product(x, w, b=None):
        return torch.ops.mkldnn._linear_pointwise(x, w.T, b, "none", [], "")

    x = torch.ones(512, 512)
    best = lambda f: min(timeit.repeat(lambda: f(x, x), number=1, repeat=30))
    if 1.25 * best(product) > best(torch.mm):
        return None, None

    if compiled:  # The compiler accepts that op only for constant weights, so it gets an op of our own.
        torch.library.define("peers::product", "(Tensor x, Tensor w, Tensor? b=None) -> Tensor")
        torch.library.impl("peers::product", "cpu", product)
        torch.library.register_fake("peers::product", lambda x, w, b=None: x.new_empty(*x.shape[:-1], w.shape[1]))
        call = torch.ops.peers.product.default
    else:
        call = product

    class Linear(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, w, b):
            ctx.save_for_backward(x, w)
            return call(x, w, b)

        @staticmethod
        def backward(ctx, dy):
            x, w = ctx.saved_tensors
            dx = call(dy, w.T) if ctx.needs_input_grad[0] else None
            x, dy = x.flatten(0, -2), dy.flatten(0, -2)
            return dx, call(x.T, dy), dy.sum(0)

    return Linear.apply, call


class Torch:
    onednn = onednn_product = None  # see tune

    def __init__(self, compiled):
        import torch
        import torch._inductor.config
        import torch.nn.functional as F

        torch.set_flush_denormal(True)
        self.t, self.F, self.compiled = torch, F, compiled
        self.about = f"PyTorch {torch.__version__}, {torch.backends.cpu.get_cpu_capability()}, threads: {torch.get_num_threads()}"
        self.relu, self.exp, self.log, self.expm1 = torch.relu, torch.exp, torch.log, torch.expm1
        self.sigmoid, self.log_sigmoid, self.digamma = torch.sigmoid, F.logsigmoid, torch.digamma
        self.stack, self.zeros, self.normal, self.cross_entropy = torch.stack, torch.zeros, torch.randn, F.cross_entropy
        self.count, self.full, self.eye, self.clamp = torch.arange, torch.full, torch.eye, torch.clamp
        self.leaky, self.softplus = F.leaky_relu, F.softplus

    def tune(self):
        """Picks the faster library for large matrix products on this CPU."""
        self.onednn, self.onednn_product = onednn_linear(self.t, self.compiled)
        self.about += ", large products by " + ("oneDNN" if self.onednn else "BLAS")
        return self

    def arange(self, n): return self.t.arange(n, dtype=self.t.float32)
    def cat(self, xs): return self.t.cat(xs, -1)
    def cumsum(self, x): return x.cumsum(-1)
    def split(self, x, sizes, axis=1): return x.split(sizes, axis)
    def gather(self, x, at): return x.gather(1, at)
    def scatter(self, x, at, more): return x.scatter_add(1, at, more)
    def stop(self, x): return x.detach()
    def vecmat(self, x, w): return (x[:, :, None] * w).sum(1) if self.compiled else (x[:, None] @ w)[:, 0]
    def uniform(self, shape): return self.t.rand(shape).clamp(TINY, 1 - TINY)
    def logistic(self, shape): return self.t.logit(self.uniform(shape))

    def linear(self, x, w, b):
        # A call to oneDNN costs more than it saves on a small product.
        if self.onednn and x.numel() * w.shape[1] >= 4e6:
            return self.onednn(x, w, b)
        return self.F.linear(x, w.T, b)

    def product(self, x, w):
        """x @ w, where no gradient is needed."""
        return self.onednn_product(x, w) if self.onednn and x.numel() * w.shape[1] >= 2e6 else x @ w

    def add(self, x, y, factor):
        # Compiled with alpha, Muon's step comes out wrong and the loss climbs. The compiler fuses the plain form anyway.
        return x + factor * y if self.compiled else x.add(y, alpha=factor)

    def squares(self, x):
        if self.compiled:
            return (x * x).sum()
        x = (x if x.is_contiguous() else x.T).reshape(-1)
        return x @ x

    def conv(self, x, w, b, pad):
        return self.F.conv2d(x.permute(0, 3, 1, 2), w.permute(3, 2, 0, 1), b, padding=pad).permute(0, 2, 3, 1)

    def max_pool(self, x, k):
        return self.F.max_pool2d(x.permute(0, 3, 1, 2), k, 2, (k - 1) // 2).permute(0, 2, 3, 1)

    def _fast(self, f):
        return self.t.compile(f, fullgraph=True, dynamic=False) if self.compiled else f

    def optimiser(self, model, p):
        """Returns a function that moves p along its gradients and clears them, and one that gives a parameter's two moments."""
        matrices, momenta = {k: p[k].detach() for k in model.matrices}, {k: self.t.zeros_like(p[k]) for k in model.matrices}
        adam = self.t.optim.Adam([w for k, w in p.items() if k not in matrices], RATE, (0.9, model.beta2), fused=True)

        def clip_and_muon(gradients):
            factor = model.clipping(self, gradients.values())
            for g in gradients.values():
                g.mul_(factor)
            moved, remembered = model.muon(self, RATE, matrices, momenta, gradients)
            for k, w in moved.items():
                matrices[k].copy_(w)
            return remembered

        clip_and_muon = self._fast(clip_and_muon) if model.clip else None

        def update():
            if clip_and_muon:
                momenta.update(clip_and_muon({k: w.grad for k, w in p.items()}))
            adam.step()
            for w in p.values():
                w.grad = None

        return update, lambda k: (momenta[k], None) if k in momenta else (adam.state[p[k]]["exp_avg"], adam.state[p[k]]["exp_avg_sq"])

    def trainer(self, model, x, y):
        p = {k: self.t.tensor(v, requires_grad=True) for k, v in initial(model).items()}
        x, y = self.t.tensor(x), self.t.tensor(y).long()
        # The compiler's own generator is the slower one when a model draws noise for every weight.
        self.t._inductor.config.fallback_random = model.samples_weights
        self.t._inductor.config.assert_indirect_indexing = not model.gathers
        update, _ = self.optimiser(model, p)
        loss = self._fast(lambda p, x, y: model.loss(self, p, x, y))

        def step():
            value = loss(p, x, y)
            value.backward()
            update()
            return value.item()

        return step

    def inferrer(self, model, x):
        p, x = {k: self.t.tensor(v) for k, v in initial(model).items()}, self.t.tensor(x)
        infer = self._fast(lambda p, x: model.infer(self, p, x))
        return self.t.inference_mode()(lambda: infer(p, x)[0, 0].item())


class Jax:
    unchecked = dict(mode="promise_in_bounds", wrap_negative_indices=False)

    def __init__(self):
        # XLA would otherwise use half of each AVX-512 register.
        os.environ["XLA_FLAGS"] = f"--xla_cpu_prefer_vector_width=512 {os.environ.get('XLA_FLAGS', '')}".strip()
        import jax
        import jax.numpy as jnp

        jax.config.update("jax_platforms", "cpu")
        jax.config.update("jax_cpu_enable_async_dispatch", False)  # every step is awaited anyway
        self.j, self.n, self.key = jax, jnp, None
        self.about = f"JAX {jax.__version__}"
        self.relu, self.exp, self.log, self.expm1 = jax.nn.relu, jnp.exp, jnp.log, jnp.expm1
        self.sigmoid, self.log_sigmoid, self.digamma = jax.nn.sigmoid, jax.nn.log_sigmoid, jax.lax.digamma
        self.stack, self.zeros, self.stop = jnp.stack, jnp.zeros, jax.lax.stop_gradient
        self.count, self.full, self.eye, self.clamp = jnp.arange, jnp.full, jnp.eye, jnp.clip
        self.leaky, self.softplus, self.product = jax.nn.leaky_relu, jax.nn.softplus, jnp.matmul

    def _split(self):
        self.key, sub = self.j.random.split(self.key)
        return sub

    def arange(self, n): return self.n.arange(n, dtype="float32")
    def cat(self, xs): return self.n.concatenate(xs, -1)
    def cumsum(self, x): return x.cumsum(-1)
    def split(self, x, sizes, axis=1): return self.j.lax.split(x, sizes, axis)
    def add(self, x, y, factor): return x + factor * y
    def squares(self, x): return (x * x).sum()
    def gather(self, x, at): return self._places(x, at).get(**self.unchecked)
    def scatter(self, x, at, more): return self._places(x, at).add(more, **self.unchecked).reshape(x.shape)
    def _places(self, x, at): return x.ravel().at[at + x.shape[1] * self.count(x.shape[0])[:, None]]
    def linear(self, x, w, b): return x @ w + b
    def vecmat(self, x, w): return self.n.einsum("bi,bio->bo", x, w)
    def normal(self, shape): return self.j.random.normal(self._split(), shape)
    def uniform(self, shape): return self.j.random.uniform(self._split(), shape, minval=TINY, maxval=1 - TINY)
    def logistic(self, shape): return self.j.random.logistic(self._split(), shape)

    def cross_entropy(self, logits, labels):
        return -self.n.take_along_axis(self.j.nn.log_softmax(logits), labels[:, None], 1).mean()

    def conv(self, x, w, b, pad):
        return self.j.lax.conv_general_dilated(x, w, (1, 1), [(pad, pad)] * 2, dimension_numbers=("NHWC", "HWIO", "NHWC")) + b

    def max_pool(self, x, k):
        pad = ((k - 1) // 2,) * 2
        return self.j.lax.reduce_window(x, -np.inf, self.j.lax.max, (1, k, k, 1), (1, 2, 2, 1), [(0, 0), pad, pad, (0, 0)])

    def trainer(self, model, x, y):
        jax, jnp, each = self.j, self.n, self.j.tree.map
        x, y = jnp.asarray(x), jnp.asarray(y)

        def loss(p, key, x, y):
            self.key = key
            return model.loss(self, p, x, y)

        def update(state, x, y):
            p, momenta, m, v, t = state
            value, g = jax.value_and_grad(loss)(p, jax.random.key(t, impl="unsafe_rbg"), x, y)
            if model.clip:
                factor = model.clipping(self, g.values())
                g = each(lambda g: factor * g, g)
            matrices, momenta = model.muon(self, RATE, p, momenta, g)
            m = {k: 0.9 * m[k] + 0.1 * g[k] for k in m}
            v = {k: model.beta2 * v[k] + (1 - model.beta2) * g[k] * g[k] for k in v}
            root = jnp.sqrt(1 - model.beta2**t)
            rate = RATE * root / (1 - 0.9**t)
            return (matrices | {k: p[k] - rate * m[k] / (jnp.sqrt(v[k]) + 1e-8 * root) for k in m}, momenta, m, v, t + 1), value

        update = jax.jit(update, donate_argnums=0)
        p = each(jnp.asarray, initial(model))
        zeros = lambda muon: {k: jnp.zeros_like(w) for k, w in p.items() if (k in model.matrices) == muon}
        state = (p, zeros(True), zeros(False), zeros(False), jnp.int32(1))

        def step():
            nonlocal state
            state, value = update(state, x, y)
            return float(value)

        return step

    def inferrer(self, model, x):
        def infer(p, x):
            self.key = self.j.random.key(0)
            return model.infer(self, p, x)

        p, x, infer = self.j.tree.map(self.n.asarray, initial(model)), self.n.asarray(x), self.j.jit(infer)
        return lambda: float(np.asarray(infer(p, x))[0, 0])
