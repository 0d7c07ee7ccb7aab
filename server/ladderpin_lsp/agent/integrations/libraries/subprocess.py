"""How a program ended. What it was is told by the effect of running it."""

from ...objects.adapter import Adapter

ADAPTERS = (
    Adapter("CompletedProcess", "subprocess", fields=("returncode", "stdout", "stderr")),
    Adapter("CalledProcessError", "subprocess", parts=lambda it: {"returncode": it.returncode}),
)
