"""Muon for a network's hidden convolutions and AdamW for the rest, behind one learning rate.

torch's own Muon works in bfloat16, which most CPUs can only emulate.
"""

from typing import Any

import torch
from torch import Tensor, nn

FEWEST_OUTPUTS = 16  # layers with fewer are heads, which Muon does not suit
WEIGHT_DECAY = 0.03
MOMENTUM = 0.95
QUINTIC = (3.4445, -4.7750, 2.0315)  # five rounds of it bring every singular value near to 1
ADAM_RMS = 0.2  # the size of a typical AdamW update, which Muon's is matched to


def orthogonalised(matrices: Tensor) -> Tensor:
    """The same singular vectors with singular values of about 1, by Newton-Schulz iteration.

    Takes (N, rows, columns), so that layers of one shape are done together.
    """
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    first, third, fifth = QUINTIC
    for _ in range(5):
        gram = matrices @ matrices.mT
        odd_terms = torch.baddbmm(gram, gram, gram, beta=third, alpha=fifth)
        matrices = torch.baddbmm(matrices, odd_terms, matrices, beta=first)
    return matrices


class Optimiser:
    def __init__(self, network: nn.Module) -> None:
        kernels = [p for p in network.parameters() if p.ndim == 4 and len(p) >= FEWEST_OUTPUTS]
        self._momenta = {kernel: torch.zeros_like(kernel) for kernel in kernels}
        shapes = dict.fromkeys(kernel.shape for kernel in kernels)
        self._alike = [[kernel for kernel in kernels if kernel.shape == shape] for shape in shapes]
        self.rate = kernels[0].new_zeros(())
        """Filled before each step. It is a tensor so that a CUDA graph sees it change."""
        rest = [p for p in network.parameters() if p not in self._momenta]
        self._adam = torch.optim.AdamW(
            rest, self.rate, weight_decay=0, fused=True, capturable=self.rate.is_cuda
        )

    def _ahead(self, kernel: nn.Parameter) -> Tensor:
        assert kernel.grad is not None
        momentum = self._momenta[kernel].lerp_(kernel.grad, 1 - MOMENTUM)
        return kernel.grad.lerp(momentum, MOMENTUM)

    @torch.no_grad()
    def step(self) -> None:
        kept = 1 - self.rate * WEIGHT_DECAY
        for kernels in self._alike:
            updates = orthogonalised(torch.stack([self._ahead(k) for k in kernels]).flatten(2))
            updates = updates * (self.rate * (ADAM_RMS * max(updates.shape[1:]) ** 0.5))
            for kernel, update in zip(kernels, updates, strict=True):
                kernel.mul_(kept).sub_(update.reshape(kernel.shape))
        self._adam.step()

    def state_dict(self) -> dict[str, Any]:
        return {"momenta": list(self._momenta.values()), "adam": self._adam.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for momentum, saved in zip(self._momenta.values(), state["momenta"], strict=True):
            momentum.copy_(saved)
        # The settings stay ours, since the state may have been saved on another kind of device.
        self._adam.load_state_dict({**self._adam.state_dict(), "state": state["adam"]["state"]})
        self._adam.param_groups[0]["lr"] = self.rate
