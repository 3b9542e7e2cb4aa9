"""Gradient descent on quadratics under attack, against the guarantee that κ* gives.

Honest worker i has the loss ½(x − cᵢ)ᵀA(x − cᵢ). The gradients' variance is then the same
everywhere, so L, G and Δ are known. Run it as: python examples/robust_descent.py
"""

import numpy as np

from certbound import Descent, advise
from certbound.rules import aggregate

N, F, D, STEPS = 12, 3, 5, 100

curvatures = np.linspace(0.2, 1, D)  # the diagonal of A
centres = np.random.default_rng(0).normal(size=(N - F, D))
start = np.full(D, 5.0)


def far_away(instance, honest):
    return np.vstack([honest, np.full((F, D), 1000.0)])


def nearby(instance, honest):
    """Try places along the honest gradients' widest direction, and keep the worst for the rule."""
    mean = honest.mean(axis=0)
    direction = np.linalg.svd(honest - mean)[2][0]
    tries = [np.vstack([honest, [mean + z * direction] * F]) for z in (-3, -1.5, -1, 1, 1.5, 3)]
    return max(tries, key=lambda points: np.linalg.norm(aggregate(instance, points) - mean))


def descend(instance, attack):
    """The mean of ‖∇g‖² over the steps, where g is the honest mean loss."""
    x, total = start, 0.0
    for _ in range(STEPS):
        honest = curvatures * (x - centres)
        total += np.sum(honest.mean(axis=0) ** 2)
        x = x - aggregate(instance, attack(instance, honest)) / curvatures.max()
    return total / STEPS


def main():
    descent = Descent(
        smoothness=curvatures.max(),
        deviation=np.sqrt((curvatures * centres).var(axis=0).sum()),
        initial_gap=curvatures @ (start - centres.mean(axis=0)) ** 2 / 2,
        steps=STEPS,
    )
    print(f"Mean of ‖∇g‖² over {STEPS} steps, with n = {N} and f = {F}")
    print(f"{'rule':14}{'far away':>12}{'nearby':>14}{'guarantee':>12}")
    for choice in advise(N, F, N - F, descent=descent).choices:
        far, near = (descend(choice.instance, attack) for attack in (far_away, nearby))
        print(f"{choice.instance.rule:14}{far:12.3f}{near:14.3f}{float(choice.guarantee):12.3f}")


if __name__ == "__main__":
    main()
