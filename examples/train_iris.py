"""Trains a 4-8-3 network on iris.csv with PyTorch, and saves the run twice: as it should be, and without zero_grad."""

import numpy as np
import torch
from torch import nn

table = np.loadtxt("iris.csv", delimiter=",", skiprows=1, dtype=str)
X = torch.tensor(table[:, :-1].astype(np.float32))
y = torch.tensor(np.unique(table[:, -1], return_inverse=True)[1])


def train(path: str, zero_grad: bool) -> None:
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(4, 8), nn.ReLU(), nn.Linear(8, 3))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    batches = torch.cat([torch.randperm(150) for _ in range(8)]).reshape(-1, 30)
    rows = [{name: value.clone() for name, value in model.state_dict().items()}]
    for batch in batches:
        if zero_grad:
            optimizer.zero_grad()
        nn.functional.cross_entropy(model(X[batch]), y[batch]).backward()
        optimizer.step()
        rows.append({name: value.clone() for name, value in model.state_dict().items()})
    layers = {name: torch.stack([row[name] for row in rows]).numpy() for name in rows[0]}
    np.savez_compressed(path, allow_pickle=False, batches=batches.numpy(), **layers)


train("iris-run.npz", zero_grad=True)
train("iris-bug.npz", zero_grad=False)
