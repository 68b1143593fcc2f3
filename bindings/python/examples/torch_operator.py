"""A PyTorch operator with a gradient, from two template kernels, and a network that learns with it."""

from pathlib import Path
from typing import Any

import torch

import kernport as kp

KERNELS = kp.load(Path(__file__).resolve().parents[3] / "kernels/examples/snake.cu")
C_TYPES = {torch.float32: "float", torch.float64: "double"}


def elementwise(name: str, a: float, *inputs: torch.Tensor) -> torch.Tensor:
    """Launch on the tensors' device and on PyTorch's current stream, with no copy."""
    given = [tensor.detach().contiguous() for tensor in inputs]
    out = torch.empty_like(given[0])
    with kp.device(str(out.device)):
        KERNELS[f"{name}<{C_TYPES[out.dtype]}>"](*given, out, a, out.numel(), threads=out.numel())
    return out


def forward(x: torch.Tensor, a: float) -> torch.Tensor:
    return elementwise("snake", a, x)


def gradient(x: torch.Tensor, of_y: torch.Tensor, a: float) -> torch.Tensor:
    return elementwise("snake_gradient", a, x, of_y)


def remember(ctx: Any, inputs: tuple[torch.Tensor, float], output: torch.Tensor) -> None:  # noqa: ANN401
    ctx.save_for_backward(inputs[0])
    ctx.a = inputs[1]


snake = torch.library.custom_op("examples::snake", forward, mutates_args=())
snake_gradient = torch.library.custom_op("examples::snake_gradient", gradient, mutates_args=())
snake.register_autograd(
    lambda ctx, of_y: (snake_gradient(*ctx.saved_tensors, of_y, ctx.a), None),
    setup_context=remember,
)
for each in (snake, snake_gradient):
    each.register_fake(lambda x, *_: x.new_empty(x.shape))  # for torch.compile


def main() -> None:
    torch.manual_seed(0)
    device = torch.device(kp.device().kind)
    x = torch.linspace(-3, 3, 256, device=device)[:, None]
    wave = torch.sin(3 * x) + x / 2
    network = torch.nn.ModuleList([torch.nn.Linear(1, 32), torch.nn.Linear(32, 1)]).to(device)
    optimiser = torch.optim.Adam(network.parameters(), lr=0.02)
    for step in range(301):
        loss = torch.nn.functional.mse_loss(network[1](snake(network[0](x), 2.0)), wave)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if step % 100 == 0:
            print(f"step {step}: loss {loss.item():.5f}")


if __name__ == "__main__":
    main()
