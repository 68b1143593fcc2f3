"""A fused layernorm: deduced for each dtype, checked, tuned, and trained with in PyTorch."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import kernport as kp

ROWS, COLS, EPS = 512, 384, 1e-5
PLACE = kp.device().kind

lib = kp.load(Path(__file__).parents[3] / "kernels/examples/layernorm.cu")
forward = lib.layernorm.shaped(
    x="*rows, cols",
    y="*rows, cols",
    gamma="cols",
    beta="cols",
    mean="*rows",
    rstd="*rows",
    grid="rows",
)
gradient = lib.layernorm_gradient.shaped(
    dx="*rows, cols", dy="*rows, cols", x="*rows, cols", gamma="cols", grid="rows"
)


def random(*shape: int, dtype: Any = torch.float32) -> Any:  # noqa: ANN401
    return torch.randn(shape, dtype=dtype, device=PLACE)


def arguments(rows: int) -> list[Any]:
    """Return y, mean, rstd, x, gamma and beta."""
    return [
        random(*shape) for shape in ((rows, COLS), (rows,), (rows,), (rows, COLS), (COLS,), (COLS,))
    ]


def best_threads() -> int:
    """Time each block size, against PyTorch's result."""

    def reference(*given: Any) -> dict[str, Any]:  # noqa: ANN401
        x, gamma, beta, eps = given[3:]
        return {"y": torch.nn.functional.layer_norm(x, (COLS,), gamma, beta, eps)}

    tuner = forward.tuner(template={"THREADS": [32, 64, 128, 256]}, reference=reference)
    report = tuner.tune(*arguments(ROWS), EPS, block=lambda config: config.THREADS)
    return int(report.best.config.THREADS)


def check(normalise: kp.Kernel, differentiate: kp.Kernel) -> None:
    """Look for races and overruns, on the CPU."""
    y, mean, rstd, x, gamma, beta = arguments(3)
    normalise.check(y, mean, rstd, x, gamma, beta, EPS)
    differentiate.check(y, random(COLS), random(COLS), random(3, COLS), x, gamma, mean, rstd)


def compare(operator: Callable[..., Any], dtype: Any) -> None:  # noqa: ANN401
    """Hold the result and the gradients to PyTorch's, which it computes in doubles."""
    own = [
        random(*shape, dtype=dtype).requires_grad_() for shape in ((4, 8, COLS), (COLS,), (COLS,))
    ]
    x, gamma, beta = exact = [each.detach().double().requires_grad_() for each in own]
    results = operator(*own, EPS)[0], torch.nn.functional.layer_norm(x, (COLS,), gamma, beta, EPS)
    dy = random(4, 8, COLS, dtype=dtype)
    found, right = (
        (y, *torch.autograd.grad(y, inputs, dy.to(y.dtype)))
        for y, inputs in zip(results, (own, exact), strict=True)
    )
    for one, other in zip(found, right, strict=True):
        torch.testing.assert_close(
            one, other.to(dtype), atol=1e-4, rtol=16 * torch.finfo(dtype).eps
        )


def train(model: Any, x: Any, target: Any) -> list[float]:  # noqa: ANN401
    """Return the loss at each step."""
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    compiled = torch.compile(model, fullgraph=True)
    losses = []
    for _ in range(20):
        optimizer.zero_grad()
        loss = torch.nn.functional.mse_loss(compiled(x), target)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def main() -> None:
    torch.manual_seed(1)
    threads = best_threads()
    normalise, differentiate = (each[threads].shaped(block=threads) for each in (forward, gradient))
    check(normalise, differentiate)
    operator = normalise.torch_op(
        "example::layernorm",
        returns="y, mean, rstd",
        gradient=differentiate,
        zeroed="dgamma, dbeta",
    )
    for dtype in (torch.float32, torch.float16, torch.bfloat16):
        compare(operator, dtype)

    class FusedNorm(torch.nn.LayerNorm):  # type: ignore[misc]
        def forward(self, x: Any) -> Any:  # noqa: ANN401
            return operator(x, self.weight, self.bias, self.eps)[0]

    theirs = torch.nn.Sequential(
        torch.nn.Linear(16, COLS),
        torch.nn.LayerNorm(COLS),
        torch.nn.GELU(),
        torch.nn.Linear(COLS, 1),
    ).to(PLACE)
    ours = copy.deepcopy(theirs)
    ours[1] = FusedNorm(COLS, device=PLACE)
    x = random(ROWS, 16)
    losses, expected = (train(model, x, x.sum(1, keepdim=True).sin()) for model in (ours, theirs))
    torch.testing.assert_close(losses, expected, atol=1e-4, rtol=1e-4)
    print(
        f"{threads} threads. The loss fell from {losses[0]:.3f} to {losses[-1]:.3f}, as PyTorch's does."
    )


if __name__ == "__main__":
    main()
