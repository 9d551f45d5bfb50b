"""Audits of training loops of PyTorch."""

from ._recorder import Recorder

__all__ = ["Recorder"]
