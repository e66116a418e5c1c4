"""Talking to another program in JSON Lines. spec/SPEC.md defines the protocol."""

from ._client import ProtocolError, RefusalError
from ._mechanism import ProgramMechanism

__all__ = ["ProgramMechanism", "ProtocolError", "RefusalError"]
