"""The Recorder on loops of real PyTorch."""

import copy
import shlex
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn, optim
from torch.nn import functional

import overfly
from overfly.torch import Recorder


class Net(nn.Module):
    """Its layers are made in another order than they are used in, and all have one shape."""

    def __init__(self):
        super().__init__()
        self.a = nn.Linear(4, 4)
        self.b = nn.Linear(4, 4, bias=False)
        self.c = nn.Linear(4, 4)

    def forward(self, x):
        x = functional.relu(self.b(x.view(x.size(0), -1)))
        return functional.log_softmax(self.a(torch.tanh(self.c(x))), dim=1)


class Residual(Net):
    def forward(self, x):
        return self.a(x + self.b(x))


class Dropping(Net):
    def forward(self, x):
        return self.a(functional.dropout(self.b(x), 0.1, self.training))


class Branching(Net):
    def forward(self, x):
        return self.a(x) if x.sum() > 0 else self.b(x)


def chain(*middle, outputs=4, last=()):
    return nn.Sequential(nn.Linear(4, 5), *middle, nn.Linear(5, outputs), *last)


class Loop:
    """Three shuffled batches to an epoch, of which one is short. Two samples are twins."""

    def __init__(self, model=None, loss=None, optimizer=None, dtype=torch.float32, **recording):
        torch.manual_seed(0)
        self.model = (model() if model else chain(nn.ReLU())).to(dtype)
        self.loss = loss or nn.CrossEntropyLoss()
        parameters = self.model.parameters()
        self.optimizer = optimizer(parameters) if optimizer else optim.SGD(parameters, 0.1)
        self.x = torch.randn(20, 4, dtype=dtype)
        has_classes = isinstance(self.loss, nn.CrossEntropyLoss | nn.NLLLoss)
        self.y = torch.arange(20) % 3 if has_classes else (self.x[:, :1] > 0).to(dtype)
        self.x[3] = self.x[0]
        self.y[3] = self.y[0]
        self.run = Recorder(self.model, self.optimizer, self.loss, **recording)

    def train(self, epochs=4, size=8, zero=True, before=None, after=None):
        for _ in range(epochs):
            for batch in torch.randperm(20).split(size):
                if zero:
                    self.optimizer.zero_grad()
                self.loss(self.model(self.x[batch]), self.y[batch]).backward()
                if before:
                    before()
                self.optimizer.step()
                if after:
                    after()
                self.run.step(self.x[batch], self.y[batch])
        return self.run


RIGHT = {
    "plain": {},
    "double": {"dtype": torch.float64},
    "nesterov": {"optimizer": lambda p: optim.SGD(p, 0.05, 0.9, weight_decay=0.01, nesterov=True)},
    "adam": {"optimizer": lambda p: optim.Adam(p, 0.01, (0.8, 0.99), weight_decay=0.1)},
    "adamw": {"optimizer": lambda p: optim.AdamW(p, 0.01)},
    "groups": {"optimizer": lambda p: optim.SGD([{"params": [each]} for each in p], 0.1)},
    "module": {"model": Net, "loss": nn.NLLLoss()},
    "one layer": {"model": lambda: nn.Linear(4, 1), "loss": nn.MSELoss()},
    "linear": {"model": lambda: chain(nn.Dropout(0), outputs=1), "loss": nn.BCEWithLogitsLoss()},
    "summed": {
        "model": lambda: chain(nn.Softplus(), outputs=1, last=[nn.Sigmoid()]),
        "loss": nn.MSELoss(reduction="sum"),
    },
    "probabilities": {
        "model": lambda: chain(nn.Sigmoid(), outputs=1, last=[nn.Sigmoid()]),
        "loss": nn.BCELoss(),
    },
}


@pytest.mark.parametrize("setup", RIGHT.values(), ids=RIGHT)
def test_a_right_loop_passes_and_one_without_zero_grad_fails(setup):
    Loop(**setup).train().audit().assert_passed()
    report = Loop(**setup).train(zero=False).audit()
    assert report.to_dict()["invocation"].startswith("overfly.audit(X, y, run, ")
    assert report.checks["dynamics"].cause == "accumulated-gradient"
    with pytest.raises(AssertionError, match=r"^.*accumulated-gradient.*step 2\b"):
        report.assert_passed()


def test_a_scheduler_may_step_before_the_recorder():
    loop = Loop()
    loop.train(after=optim.lr_scheduler.ExponentialLR(loop.optimizer, 0.8).step)
    loop.run.audit().assert_passed()
    assert not loop.run.audit(lr=0.1)


def test_clipping_is_found_and_the_advice_works():
    loop = Loop()
    loop.train(before=lambda: nn.utils.clip_grad_norm_(loop.model.parameters(), 0.1))
    dynamics = loop.run.audit().checks["dynamics"]
    assert dynamics.cause == "clipping"
    loop.run.audit(**eval(f"dict({dynamics.options})")).assert_passed()
    loop.run.audit(clip_norm=0.1).assert_passed()


def test_weights_are_followed_into_other_memory():
    def move():
        weight = loop.model[0].weight
        moves.append(weight.data.clone() if len(moves) % 3 else weight.data.T.contiguous().T)
        weight.data = moves[-1]

    moves = []
    loop = Loop()
    loop.x.requires_grad_()
    loop.train(epochs=2, after=move)
    loop.train().audit().assert_passed()


def test_a_frozen_layer_is_named():
    loop = Loop()
    loop.model[0].bias.requires_grad_(False)
    report = loop.train().audit()
    assert report.checks["dynamics"].cause == "frozen-tensor"
    assert "b1 never moves" in report.checks["dynamics"].detail
    assert "In the model, W1 is layer 0, W2 is layer 2." in report.notes


def test_the_run_is_the_same_without_it():
    def final(records):
        loop = Loop(Net, nn.NLLLoss(), optim.Adam)
        if not records:
            loop.run.close()
        loop.train()
        return [*loop.model.parameters(), torch.get_rng_state()]

    assert all(map(torch.equal, final(True), final(False)))
    model = Net()
    optimizer = optim.Adam(model.parameters())
    before = (set(vars(model)), torch.get_rng_state())
    Recorder(model, optimizer, nn.NLLLoss())
    assert set(vars(model)) == before[0] and torch.equal(torch.get_rng_state(), before[1])
    assert copy.deepcopy(optimizer).state_dict() == optimizer.state_dict()


def test_samples_are_kept_once_and_steps_up_to_the_limit():
    run = Loop(max_steps=10).train(epochs=5)
    report = run.audit()
    report.assert_passed()
    assert (run.steps, report.to_dict()["data"]["samples"]) == (10, 19)
    assert "Only the first 10 of 15 steps were recorded." in report.notes


def test_full_batches_keep_their_twins_and_must_descend():
    report = Loop(lambda: chain(nn.Tanh())).train(size=20).audit()
    assert (report.to_dict()["data"]["samples"], report.checks["descent"].verdict) == (20, "passed")


def test_bfloat16_is_recorded_as_such():
    loop = Loop(dtype=torch.bfloat16)
    assert loop.train().audit().verdict != "failed"
    loop.run.save("run.npz")
    assert np.load("run.npz")["W1"].itemsize == 2


@pytest.mark.parametrize(("zero", "status"), [(True, 0), (False, 1)])
def test_the_command_audits_a_saved_run(zero, status):
    line = Loop(**RIGHT["adam"]).train(zero=zero).save("my run.npz")
    done = subprocess.run([sys.executable, "-m", *shlex.split(line)], check=False)
    assert done.returncode == status


def stepped(parameters):
    optimizer = optim.Adam(parameters)
    optimizer.param_groups[0]["params"][0].sum().backward()
    optimizer.step()
    return optimizer


def cycled(parameters):
    optimizer = optim.Adam(parameters)
    optim.lr_scheduler.OneCycleLR(optimizer, 0.1, 10)
    return optimizer


def shared():
    layer = nn.Linear(4, 4)
    return nn.Sequential(layer, nn.Tanh(), layer)


REFUSED = {
    r"Dropout \(layer 1\)": {"model": lambda: chain(nn.Dropout())},
    "BatchNorm1d": {"model": lambda: chain(nn.BatchNorm1d(5))},
    "LayerNorm": {"model": lambda: chain(nn.LayerNorm(5))},
    "GELU": {"model": lambda: chain(nn.GELU())},
    "Softmax": {"model": lambda: chain(last=[nn.Softmax(1)])},
    "Softplus.*beta": {"model": lambda: chain(nn.Softplus(2))},
    "Tanh.*follows no Linear": {"model": lambda: chain(nn.ReLU(), nn.Tanh())},
    "used twice": {"model": shared},
    "skip connection": {"model": Residual},
    "dropout in forward": {"model": Dropping},
    "Branching.*traced": {"model": Branching},
    "CrossEntropyLoss after relu": {"model": lambda: chain(last=[nn.ReLU()])},
    "L1Loss": {"loss": nn.L1Loss()},
    "the loss cross_entropy": {"loss": functional.cross_entropy},
    "label_smoothing": {"loss": nn.CrossEntropyLoss(label_smoothing=0.1)},
    "its own weight": {"loss": nn.CrossEntropyLoss(torch.ones(4))},
    "RMSprop": {"optimizer": optim.RMSprop},
    "amsgrad": {"optimizer": lambda p: optim.Adam(p, amsgrad=True)},
    "groups that differ in lr": {
        "optimizer": lambda p: optim.SGD([{"params": [next(p)], "lr": 1}, {"params": p}], 0.1)
    },
    "earlier steps": {"optimizer": stepped},
    "cycle_momentum=False": {"optimizer": cycled},
    "max_steps": {"max_steps": 0},
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_replayed_is_refused_by_name(message):
    with pytest.raises(overfly.InputError, match=message):
        Loop(**REFUSED[message])


def test_a_problem_in_the_loop_waits_for_the_audit():
    def refuses(message, loop):
        with pytest.raises(overfly.InputError, match=message):
            loop.run.audit()

    loop = Loop()
    refuses("nothing was recorded", loop)
    loop.train(after=lambda: loop.optimizer.param_groups[0].update(momentum=0.5))
    refuses("step 2: .*a change of momentum", loop)
    loop = Loop()
    loop.train(after=loop.optimizer.step)
    refuses("step 1: .*once after each", loop)
    loop = Loop()
    loop.run.step(loop.x, loop.y[:7])
    refuses("step 1: .*no batch", loop)
