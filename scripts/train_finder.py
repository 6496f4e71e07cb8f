"""Train the small finder that the package ships for the detector of `simulate_event`.

It is a MetricLearning embedding and an InteractionGNN2, with the layout of acorn's checkpoints.
Training needs PyTorch, and takes a few minutes on one core. Run it from the repository's root.
"""

import itertools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

import trackgraph as tg

OUTPUT = Path("python/trackgraph/_networks/simulated.safetensors")
FIRST_SEED = 1_000_000  # Examples and tests use small seeds, and so get unseen events.
MARGIN, WIDTH, STEPS = 0.1, 32, 4
EMBEDDING = {
    "model": "MetricLearning",
    "node_features": ["x", "y", "z", "r", "phi", "eta"],
    "node_scales": [300.0, 300.0, 1000.0, 300.0, 1.5, 1.0],
    "activation": "Tanh",
    "undirected": True,
}
CLASSIFIER = {
    "model": "InteractionGNN2",
    "node_features": ["r", "phi", "z", "eta"],
    "node_scales": [1000.0, math.pi, 1000.0, 1.0],
    "edge_features": ["dr", "dphi", "dz", "deta", "phislope", "rphislope"],
    "n_graph_iters": STEPS,
    "hidden_activation": "SiLU",
    "output_activation": "Tanh",
    "edge_output_transform_final_activation": None,
    "layernorm": True,
    "concat": True,
    "node_net_recurrent": True,
    "edge_net_recurrent": True,
    "in_out_diff_agg": True,
}
# These bring the classifier's inputs to a size of about 1, and are folded into its first layers
# afterwards. The detector is symmetric in phi, so phi itself gets no weight.
NODE_GAINS = torch.tensor([3.0, 0.0, 1.0, 0.5])
EDGE_GAINS = torch.tensor([10.0, 40.0, 4.0, 25.0, 5.0, 15.0])


class Sample:
    """A simulated event with its true edges."""

    def __init__(self, particles: int, seed: int) -> None:
        event = tg.simulate_event(particles=particles, seed=FIRST_SEED + seed)
        x, y, z = (torch.tensor(values) for values in (event.x, event.y, event.z))
        r = torch.hypot(x, y)
        self.columns = {"x": x, "y": y, "z": z, "r": r, "phi": y.atan2(x), "eta": (z / r).asinh()}
        self.radius, self.particle = torch.tensor(event.radius), torch.tensor(event.particle_id)
        self.truth = self.outwards(torch.tensor(event.edge_index[:, event.edge_truth]))

    def features(self, settings: dict[str, Any]) -> Tensor:
        """Return the hits' scaled features."""
        columns = [self.columns[name] for name in settings["node_features"]]
        return torch.stack(columns, dim=1) / torch.tensor(settings["node_scales"])

    def outwards(self, edges: Tensor) -> Tensor:
        """Return edges that point outwards, as a finder's do."""
        return torch.where(self.radius[edges[0]] > self.radius[edges[1]], edges.flip(0), edges)

    def are_true(self, edges: Tensor) -> Tensor:
        """Tell which outward edges join successive hits of a particle."""
        successor = torch.full_like(self.particle, -1).index_put_((self.truth[0],), self.truth[1])
        return successor[edges[0]] == edges[1]


def perceptron(*widths: int, hidden: type[nn.Module], last: type[nn.Module] | None) -> nn.Module:
    """Return layers in the order of acorn's make_mlp."""
    layers: list[nn.Module] = []
    for before, after in itertools.pairwise(widths):
        layers += [nn.Linear(before, after), nn.LayerNorm(after, elementwise_affine=False)]
        layers += [hidden()]
    return nn.Sequential(*layers[:-2], *([last()] if last else []))


class Embedding(nn.Module):
    """acorn's MetricLearning."""

    def __init__(self) -> None:
        super().__init__()
        self.network = perceptron(6, 64, 64, 64, 8, hidden=nn.Tanh, last=None)

    def forward(self, sample: Sample) -> Tensor:
        """Return a unit vector for each hit."""
        return nn.functional.normalize(self.network(sample.features(EMBEDDING)))


class Classifier(nn.Module):
    """acorn's InteractionGNN2."""

    def __init__(self) -> None:
        super().__init__()

        def block(*widths: int) -> nn.Module:
            return perceptron(*widths, WIDTH, hidden=nn.SiLU, last=nn.Tanh)

        self.node_encoder, self.edge_encoder = block(4, WIDTH), block(6, WIDTH, WIDTH)
        self.edge_network, self.node_network = block(6 * WIDTH, WIDTH), block(4 * WIDTH, WIDTH)
        self.edge_decoder = block(WIDTH)
        self.edge_output_transform = perceptron(WIDTH, WIDTH, 1, hidden=nn.SiLU, last=None)

    def forward(self, hits: Tensor, edges: Tensor) -> Tensor:
        """Return a logit for each edge."""
        source, target = edges
        dr, dphi, dz, deta = (hits[target] - hits[source]).T
        dphi = (dphi + 1) % 2 - 1
        slope = (dphi / dr).nan_to_num().clip(-100, 100)
        mean_r = (hits[source, 0] + hits[target, 0]) / 2
        features = torch.stack([dr, dphi, dz, deta, slope, slope * mean_r], dim=1)
        x = first_x = self.node_encoder(hits * NODE_GAINS)
        e = first_e = self.edge_encoder(features * EDGE_GAINS)
        for _ in range(STEPS):
            x = torch.cat([x, first_x], dim=1)
            ends = [x.index_select(0, end) for end in edges]
            e = self.edge_network(torch.cat([e, first_e, *ends], dim=1))
            sums = [torch.zeros_like(first_x).index_add(0, end, e) for end in (target, source)]
            x = self.node_network(torch.cat([*sums, x], dim=1))
        logits: Tensor = self.edge_output_transform(self.edge_decoder(e))
        return logits[:, 0]


def fit(model: nn.Module, steps: int, loss: Callable[[int], Tensor]) -> None:
    """Train with a learning rate that rises and then falls."""
    optimiser = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, steps, pct_start=0.1)
    for step in range(steps):
        optimiser.zero_grad()
        (value := loss(step)).backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        if step % 500 == 0:
            print(f"{type(model).__name__}, step {step} of {steps}: loss {value.item():.4f}")


def pairs_within(points: Tensor, radius: float, most: int | None = None) -> Tensor:
    """Return the pairs of points that are close."""
    found = tg.radius_graph(points.detach().numpy(), radius, max_neighbors=most, device="cpu")
    return torch.tensor(found)


def train_embedding() -> tuple[Embedding, float]:
    """Return the embedding, and the radius that keeps 99% of the true edges."""
    model = Embedding()

    def hinge_loss(step: int) -> Tensor:
        sample = Sample(400, step)
        points = model(sample)
        near = pairs_within(points, MARGIN, 20)
        strangers = near[:, sample.particle[near[0]] != sample.particle[near[1]]]
        apart, together = (
            (points.index_select(0, a) - points.index_select(0, b)).square().sum(dim=1) / MARGIN**2
            for a, b in (strangers, sample.truth)
        )
        return (0.5 * together.sum() + (1 - apart).sum()) / len(points)

    fit(model, 2500, hinge_loss)
    sample = Sample(2000, -1)
    inner, outer = model(sample).detach()[sample.truth]
    return model, round((inner - outer).norm(dim=1).quantile(0.99).item(), 3)


def train_classifier(embedding: Embedding, radius: float) -> Classifier:
    """Train on slices of events of several densities. Each slice has some thousands of edges."""
    slices = []
    for seed, particles in enumerate([200, 500, 1000, 1500] * 15):
        sample = Sample(particles, 10_000 + seed)
        edges = sample.outwards(pairs_within(embedding(sample), radius))
        hits, labels = sample.features(CLASSIFIER), sample.are_true(edges).float()
        # Cutting by eta and phi loses few true edges, since a track changes them little.
        sector = (sample.columns["phi"][edges[0]] / (math.pi / 2)).floor()
        order = (100 * sector + sample.columns["eta"][edges].mean(dim=0)).argsort()
        for chosen in order.chunk(math.ceil(len(order) / 4000)):
            kept, renumbered = edges[:, chosen].unique(return_inverse=True)
            slices.append((hits[kept], renumbered, labels[chosen]))
    model, random = Classifier(), np.random.default_rng(0)

    def cross_entropy(_: int) -> Tensor:
        hits, edges, labels = slices[random.integers(len(slices))]
        return nn.functional.binary_cross_entropy_with_logits(model(hits, edges), labels)

    fit(model, 6500, cross_entropy)
    return model


def train() -> tuple[dict[str, Any], dict[str, Any], float]:
    """Return the checkpoints of the embedding and of the classifier, and the radius."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    embedding, radius = train_embedding()
    weights = train_classifier(embedding, radius).state_dict()
    weights["node_encoder.0.weight"] *= NODE_GAINS
    weights["edge_encoder.0.weight"] *= EDGE_GAINS
    return (
        {"state_dict": embedding.state_dict(), "hyper_parameters": EMBEDDING},
        {"state_dict": weights, "hyper_parameters": CLASSIFIER},
        radius,
    )


def save(embedding: dict[str, Any], classifier: dict[str, Any], radius: float) -> None:
    """Write the finder, and print how well it does."""
    networks = tg.read_network(embedding), tg.read_network(classifier)
    finder = tg.TrackFinder(*networks, radius=radius, score_cut=0.1, min_hits=5)
    finder.save(OUTPUT)
    for particles in (100, 1000, 2000):
        event = tg.simulate_event(particles=particles)
        print(f"{particles} particles: {tg.evaluate(finder(event), event)!r}")


if __name__ == "__main__":
    save(*train())
